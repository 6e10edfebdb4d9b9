#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "core/status.h"
#include "core/text.h"
#include "storage/versions/files.h"
#include "storage/versions/medium.h"

namespace spare {
namespace {

namespace fs = std::filesystem;

class FolderWriter : public Medium::Writer {
 public:
  FolderWriter(const fs::path& folder, FileLock lock)
      : folder_(folder), staging_(folder / ".staging"), lock_(std::move(lock)) {
    fs::remove_all(staging_);
  }

  absl::Status Add(const std::string& version, Medium::InFolder write) override {
    const absl::Cleanup tidy = [&] {
      std::error_code ignored;
      fs::remove_all(staging_, ignored);
    };
    fs::create_directory(staging_);
    SPARE_RETURN_IF_ERROR(write(staging_ / version));
    return RenameDurably(staging_ / version, folder_ / kVersionsFolder / version);
  }

  absl::Status Remove(const std::string& version) override {
    SPARE_RETURN_IF_ERROR(RenameDurably(folder_ / kVersionsFolder / version, staging_));
    fs::remove_all(staging_);
    return absl::OkStatus();
  }

  absl::Status WritePointers(const std::string& json) override {
    const fs::path next = folder_ / ".pointers.next";
    const absl::Status written = WriteFileDurably(next, json);
    if (written.ok()) return RenameDurably(next, folder_ / kPointersFile);
    // A rollback must work on a full disk. The pointers lie within one block as a rule, and a
    // reader that meets them half written tries again.
    const bool is_full = absl::IsResourceExhausted(written);
    return is_full && OverwriteDurably(folder_ / kPointersFile, json).ok() ? absl::OkStatus()
                                                                           : written;
  }

 private:
  fs::path folder_;
  fs::path staging_;
  FileLock lock_;
};

class FolderMedium : public Medium {
 public:
  explicit FolderMedium(fs::path folder) : folder_(std::move(folder)) {}

  absl::Status Create() const override {
    if (absl::StrContains(folder_.string(), "://"))
      return BadInput(
          "--store must be a folder or s3://BUCKET/PREFIX; other storage with S3's interface is "
          "reached through AWS_ENDPOINT_URL");
    std::error_code error;
    fs::create_directories(folder_ / kVersionsFolder, error);
    if (error)
      return BadInput("cannot create the store ", Printable(folder_.string()), ": ",
                      error.message());
    const absl::Status writable = FileLock::Acquire(folder_ / ".lock").status();
    return writable.ok() ? writable : BadInput(writable.message());
  }

  absl::StatusOr<std::unique_ptr<Writer>> Lock() const override {
    SPARE_ASSIGN_OR_RETURN(FileLock lock, FileLock::Acquire(folder_ / ".lock"));
    return std::make_unique<FolderWriter>(folder_, std::move(lock));
  }

  absl::StatusOr<std::vector<std::string>> List() const override {
    std::vector<std::string> names;
    std::error_code error;
    for (fs::directory_iterator entry(folder_ / kVersionsFolder, error), end; entry != end;
         entry.increment(error))
      names.push_back(entry->path().filename());
    if (!error) return names;
    return absl::NotFoundError(absl::StrCat("there is no store at ", Printable(folder_.string()),
                                            " (", error.message(), "); `spare train` makes one"));
  }

  absl::StatusOr<std::optional<std::string>> ReadPointers() const override {
    if (std::error_code ignored; !fs::is_directory(folder_, ignored))
      SPARE_RETURN_IF_ERROR(List().status());
    absl::StatusOr<std::string> json = ReadFile(folder_ / kPointersFile);
    if (absl::IsNotFound(json.status())) return std::nullopt;
    return json;
  }

  absl::Status Visit(const std::string& version, bool /*whole*/, InFolder read) const override {
    const fs::path folder = folder_ / kVersionsFolder / version;
    std::error_code ignored;
    return fs::exists(folder, ignored) ? read(folder) : absl::NotFoundError("it is not there");
  }

 private:
  fs::path folder_;
};

}  // namespace

std::unique_ptr<Medium> MakeFolderMedium(fs::path folder) {
  return std::make_unique<FolderMedium>(std::move(folder));
}

}  // namespace spare
