#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>

#include "absl/strings/strip.h"
#include "core/status.h"
#include "core/text.h"
#include "storage/objects/objects.h"
#include "storage/versions/bucket_pointers.h"
#include "storage/versions/files.h"
#include "storage/versions/lease.h"
#include "storage/versions/medium.h"
#include "storage/versions/store.h"
#include "storage/versions/version_folder.h"

namespace spare {
namespace {

namespace fs = std::filesystem;

// The current version, a canary, a rollback target and one on its way in.
constexpr size_t kCopies = 4;

fs::path CacheFolder() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  if (cache != nullptr && *cache != '\0') return fs::path(cache) / "spare/stores";
  return fs::path(home == nullptr ? "." : home) / ".cache/spare/stores";
}

// Locks a local store, which it makes if need be.
absl::StatusOr<std::unique_ptr<Medium::Writer>> LockLocal(const fs::path& folder) {
  const std::unique_ptr<Medium> local = MakeFolderMedium(folder);
  SPARE_RETURN_IF_ERROR(
      WithContext(local->Create(), "XDG_CACHE_HOME must name a folder for copies of versions"));
  return local->Lock();
}

// Calls `work` with a path that is free, and is cleared afterwards.
absl::Status InScratch(Medium::InFolder work) {
  const fs::path folder = CacheFolder() / "scratch/version";
  SPARE_ASSIGN_OR_RETURN(const auto lock, LockLocal(folder.parent_path()));
  fs::remove_all(folder);  // What a killed process left.
  absl::Status status = work(folder);
  fs::remove_all(folder);
  return status;
}

// For each folder of `versions`, whether it is whole: its manifest's hash is uploaded last, and
// deleted first.
absl::StatusOr<std::map<std::string, bool>> Survey(const std::string& versions) {
  SPARE_ASSIGN_OR_RETURN(const std::vector<objects::Object> all, objects::List(versions));
  std::map<std::string, bool> folders;
  for (const objects::Object& object : all) {
    const std::string path = object.url.substr(versions.size() + 1);
    const size_t slash = path.find('/');
    if (slash != std::string::npos)
      folders[path.substr(0, slash)] |= path.substr(slash + 1) == kManifestHashFile;
  }
  return folders;
}

class BucketWriter : public Medium::Writer {
 public:
  BucketWriter(std::string url, std::unique_ptr<Lease> lease)
      : url_(std::move(url)), lease_(std::move(lease)) {}

  absl::Status Add(const std::string& version, Medium::InFolder write) override {
    const std::string target = absl::StrCat(url_, "/", kVersionsFolder, "/", version, "/");
    return InScratch([&](const fs::path& folder) {
      SPARE_RETURN_IF_ERROR(write(folder));
      for (const fs::path& file :
           std::set<fs::path>(fs::recursive_directory_iterator(folder), {})) {
        if (fs::is_directory(file) || file == folder / kManifestHashFile) continue;
        SPARE_RETURN_IF_ERROR(
            UploadAndCompare(file, target + file.lexically_relative(folder).string()));
      }
      SPARE_RETURN_IF_ERROR(lease_->Check());
      return objects::Upload(folder / kManifestHashFile, target + kManifestHashFile);
    });
  }

  absl::Status Remove(const std::string& version) override {
    const std::string folder = absl::StrCat(url_, "/", kVersionsFolder, "/", version);
    SPARE_RETURN_IF_ERROR(lease_->Check());
    const absl::Status hidden = objects::Delete(absl::StrCat(folder, "/", kManifestHashFile));
    return hidden.ok() || absl::IsNotFound(hidden) ? objects::DeleteFolder(folder) : hidden;
  }

  absl::Status WritePointers(const std::string& json) override {
    SPARE_RETURN_IF_ERROR(lease_->Check());
    return WriteBucketPointers(absl::StrCat(url_, "/", kPointersFile), json);
  }

 private:
  static absl::Status UploadAndCompare(const fs::path& file, const std::string& url) {
    SPARE_ASSIGN_OR_RETURN(const std::string written, Sha256OfFile(file));
    SPARE_RETURN_IF_ERROR(objects::Upload(file, url));
    SPARE_RETURN_IF_ERROR(objects::Download(url, file));
    SPARE_ASSIGN_OR_RETURN(const std::string stored, Sha256OfFile(file));
    return stored == written ? absl::OkStatus()
                             : absl::DataLossError(Printable(url) + " is not as it was uploaded");
  }

  std::string url_;
  std::unique_ptr<Lease> lease_;
};

class BucketMedium : public Medium {
 public:
  BucketMedium(const std::string& url, bool keep_copies)
      : url_(absl::StripSuffix(url, "/")),
        versions_(absl::StrCat(url_, "/", kVersionsFolder)),
        copies_(keep_copies ? CopiesOf(url) : "") {}

  absl::Status Create() const override {
    SPARE_RETURN_IF_ERROR(InScratch([](const fs::path& /*folder*/) { return absl::OkStatus(); }));
    return Lease::Acquire(url_ + "/.locks").status();
  }

  absl::StatusOr<std::unique_ptr<Writer>> Lock() const override {
    SPARE_ASSIGN_OR_RETURN(auto lease, Lease::Acquire(url_ + "/.locks"));
    auto writer = std::make_unique<BucketWriter>(url_, std::move(lease));
    SPARE_ASSIGN_OR_RETURN(const auto folders, Survey(versions_));
    for (const auto& [name, is_whole] : folders) {
      if (!is_whole && IsVersionName(name)) SPARE_RETURN_IF_ERROR(writer->Remove(name));
    }
    return writer;
  }

  absl::StatusOr<std::vector<std::string>> List() const override {
    SPARE_ASSIGN_OR_RETURN(const auto folders, Survey(versions_));
    std::vector<std::string> names;
    for (const auto& [name, is_whole] : folders) {
      if (is_whole) names.push_back(name);
    }
    return names;
  }

  absl::StatusOr<std::optional<std::string>> ReadPointers() const override {
    absl::StatusOr<std::string> json = ReadBucketPointers(absl::StrCat(url_, "/", kPointersFile));
    if (absl::IsNotFound(json.status())) {
      SPARE_RETURN_IF_ERROR(List().status());  // The bucket itself may be missing.
      return std::nullopt;
    }
    if (json.ok() && !copies_.empty() && ReadFile(copies_ / kPointersFile).value_or("") != *json) {
      // Without the copy, only a start during an outage fails.
      if (const auto local = LockLocal(copies_); local.ok())
        (*local)->WritePointers(*json).IgnoreError();
    }
    return json;
  }

  absl::Status Visit(const std::string& version, bool whole, InFolder read) const override {
    SPARE_ASSIGN_OR_RETURN(
        const std::string hash,
        objects::Read(absl::StrCat(versions_, "/", version, "/", kManifestHashFile)));
    const auto fetch = [&](const fs::path& folder) {
      SPARE_RETURN_IF_ERROR(Download(version, whole, folder));
      return read(folder);
    };
    if (copies_.empty() || !whole) return InScratch(fetch);

    SPARE_ASSIGN_OR_RETURN(const auto local, LockLocal(copies_));
    const fs::path copy = copies_ / kVersionsFolder / version;
    if (fs::exists(copy)) {
      fs::last_write_time(copy, fs::file_time_type::clock::now());
      if (ReadFile(copy / kManifestHashFile).value_or("") == hash) {
        if (absl::Status status = read(copy); !absl::IsDataLoss(status)) return status;
      }
      SPARE_RETURN_IF_ERROR(local->Remove(version));
    }
    SPARE_RETURN_IF_ERROR(MakeRoom(*local));
    return local->Add(version, fetch);
  }

 private:
  absl::Status Download(const std::string& version, bool whole, const fs::path& folder) const {
    const std::string source = absl::StrCat(versions_, "/", version);
    SPARE_ASSIGN_OR_RETURN(const std::vector<objects::Object> files, objects::List(source));
    for (const objects::Object& object : files) {
      // A key may hold anything, and must not lead out of the folder.
      const fs::path name = object.url.substr(source.size() + 1);
      if (name.has_parent_path() && !(whole && name.parent_path() == kDatabaseFolder)) continue;
      fs::create_directories(folder / name.parent_path());
      SPARE_RETURN_IF_ERROR(objects::Download(object.url, folder / name));
    }
    return absl::OkStatus();
  }

  // Drops the copies that were used longest ago.
  absl::Status MakeRoom(Writer& local) const {
    std::vector<fs::directory_entry> copies(fs::directory_iterator(copies_ / kVersionsFolder), {});
    std::ranges::sort(copies, std::greater(),
                      [](const auto& copy) { return copy.last_write_time(); });
    for (size_t i = kCopies - 1; i < copies.size(); ++i)
      SPARE_RETURN_IF_ERROR(local.Remove(copies[i].path().filename()));
    return absl::OkStatus();
  }

  std::string url_;
  std::string versions_;
  fs::path copies_;  // Empty if none are kept.
};

}  // namespace

fs::path CopiesOf(const std::string& url) {
  return CacheFolder() /
         Sha256(absl::StrCat(objects::Endpoint(), " ", absl::StripSuffix(url, "/"))).substr(0, 16);
}

std::unique_ptr<Medium> MakeBucketMedium(const std::string& url, bool keep_copies) {
  return std::make_unique<BucketMedium>(url, keep_copies);
}

}  // namespace spare
