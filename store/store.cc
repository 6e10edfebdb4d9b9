#include "store/store.h"

#include <algorithm>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "core/status.h"
#include "core/text.h"
#include "google/protobuf/json/json.h"
#include "store/files.h"
#include "store/version_folder.h"

namespace spare {
namespace {

namespace fs = std::filesystem;

constexpr char kVersions[] = "versions";
constexpr char kPointers[] = "pointers.json";
constexpr char kNextPointers[] = ".pointers.next";
constexpr char kLock[] = ".lock";
constexpr char kStaging[] = ".staging";
constexpr char kNameFormat[] = "%E4Y%m%d-%H%M%S";

std::string VersionName(absl::Time time) {
  return absl::FormatTime(kNameFormat, time, absl::UTCTimeZone());
}

// The time that a version's name spells, or the infinite past if it is no such name.
absl::Time VersionTime(std::string_view name) {
  absl::Time time;
  const bool valid = absl::ParseTime(kNameFormat, name, &time, nullptr) &&
                     time != absl::InfiniteFuture() && VersionName(time) == name;
  return valid ? time : absl::InfinitePast();
}

bool IsVersionName(std::string_view name) { return VersionTime(name) != absl::InfinitePast(); }

absl::Status InVersion(const absl::Status& status, std::string_view version) {
  return WithContext(
      status, absl::StrCat("version ", version, absl::IsDataLoss(status) ? " is damaged" : ""));
}

absl::Status InNewerFormat(std::string_view what, uint32_t format) {
  return absl::FailedPreconditionError(absl::StrCat(what, " is in format ", format,
                                                    ", and this program reads format ",
                                                    Store::kFormat, "; upgrade spare"));
}

}  // namespace

absl::Status Store::Prepare() const {
  std::error_code error;
  fs::create_directories(folder_ / kVersions, error);
  if (error) {
    return BadInput("cannot create the store ", Printable(folder_.string()), ": ", error.message());
  }
  SPARE_RETURN_IF_ERROR(ReadPointers().status());
  const absl::Status writable = FileLock::Acquire(folder_ / kLock).status();
  return writable.ok() ? writable : BadInput(writable.message());
}

absl::StatusOr<Published> Store::Publish(const store::v1::Training& training, const Blobs& blobs,
                                         bool promote) const {
  SPARE_RETURN_IF_ERROR(Prepare());
  SPARE_ASSIGN_OR_RETURN(const FileLock lock, FileLock::Acquire(folder_ / kLock));

  SPARE_ASSIGN_OR_RETURN(Pointers pointers, ReadPointers());

  // Names sort in the order of publishing, even within a second or after the clock steps back.
  SPARE_ASSIGN_OR_RETURN(const std::vector<std::string> versions, List());
  const absl::Time newest = VersionTime(versions.empty() ? "" : versions.back());
  const std::string name = VersionName(std::max(absl::Now(), newest + absl::Seconds(1)));

  store::v1::Manifest manifest;
  manifest.set_format(kFormat);
  manifest.set_version(name);
  *manifest.mutable_training() = training;

  const fs::path staging = folder_ / kStaging;
  const absl::Cleanup tidy = [&] {
    std::error_code ignored;
    fs::remove_all(staging, ignored);
  };
  return Catching("cannot publish", [&]() -> absl::StatusOr<Published> {
    fs::remove_all(staging);  // What a killed trainer left.
    fs::create_directory(staging);
    SPARE_RETURN_IF_ERROR(WriteVersionFolder(staging / name, manifest, blobs));
    SPARE_ASSIGN_OR_RETURN(const auto written, ReadVersionManifest(staging / name));
    SPARE_RETURN_IF_ERROR(ReadVersionBlobs(staging / name, written).status());
    SPARE_RETURN_IF_ERROR(RenameDurably(staging / name, folder_ / kVersions / name));
    if (!promote || pointers.held()) return Published{name, false};
    MakeCurrent(name, pointers);
    SPARE_RETURN_IF_ERROR(WritePointers(pointers));
    return Published{name, true};
  });
}

absl::StatusOr<Pointers> Store::ChangePointers(absl::FunctionRef<absl::Status(Pointers&)> change,
                                               bool repair) const {
  SPARE_RETURN_IF_ERROR(List().status());
  SPARE_ASSIGN_OR_RETURN(const FileLock lock, FileLock::Acquire(folder_ / kLock));
  absl::StatusOr<Pointers> pointers = ReadPointers();
  if (repair && absl::IsDataLoss(pointers.status())) pointers = Pointers();
  SPARE_RETURN_IF_ERROR(pointers.status());
  SPARE_RETURN_IF_ERROR(change(*pointers));
  SPARE_RETURN_IF_ERROR(WritePointers(*pointers));
  return pointers;
}

absl::Status Store::WritePointers(Pointers pointers) const {
  pointers.set_format(kFormat);
  std::string json;
  SPARE_RETURN_IF_ERROR(google::protobuf::json::MessageToJsonString(
      pointers, &json, {.add_whitespace = true, .preserve_proto_field_names = true}));
  SPARE_RETURN_IF_ERROR(WriteFileDurably(folder_ / kNextPointers, json));
  return RenameDurably(folder_ / kNextPointers, folder_ / kPointers);
}

absl::StatusOr<std::vector<std::string>> Store::Prune(size_t keep) const {
  SPARE_RETURN_IF_ERROR(List().status());
  SPARE_ASSIGN_OR_RETURN(const FileLock lock, FileLock::Acquire(folder_ / kLock));
  SPARE_ASSIGN_OR_RETURN(const std::vector<std::string> versions, List());
  SPARE_ASSIGN_OR_RETURN(const Pointers pointers, ReadPointers());
  return Catching("cannot prune", [&]() -> absl::StatusOr<std::vector<std::string>> {
    std::vector<std::string> names = Dispensable(versions, keep, pointers);
    fs::remove_all(folder_ / kStaging);
    for (const std::string& name : names) {
      // Moved first, so that a version is never half there.
      SPARE_RETURN_IF_ERROR(RenameDurably(folder_ / kVersions / name, folder_ / kStaging));
      fs::remove_all(folder_ / kStaging);
    }
    return names;
  });
}

absl::StatusOr<std::vector<std::string>> Store::List() const {
  std::vector<std::string> versions;
  std::error_code error;
  for (fs::directory_iterator entry(folder_ / kVersions, error), end; entry != end;
       entry.increment(error)) {
    if (const std::string name = entry->path().filename(); IsVersionName(name)) {
      versions.push_back(name);
    }
  }
  if (error) {
    return absl::NotFoundError(absl::StrCat("there is no store at ", Printable(folder_.string()),
                                            " (", error.message(), "); `spare train` makes one"));
  }
  std::ranges::sort(versions);
  return versions;
}

absl::StatusOr<std::string> Store::Current() const {
  SPARE_ASSIGN_OR_RETURN(const Pointers pointers, ReadPointers());
  if (!pointers.current().empty()) return pointers.current();
  return absl::NotFoundError(absl::StrCat("the store ", Printable(folder_.string()),
                                          " has no current version; `spare train` publishes one"));
}

absl::StatusOr<Pointers> Store::ReadPointers() const {
  std::error_code ignored;
  if (!fs::is_directory(folder_, ignored)) return List().status();
  Pointers pointers;
  const absl::StatusOr<std::string> json = ReadFile(folder_ / kPointers);
  if (absl::IsNotFound(json.status())) return pointers;
  SPARE_RETURN_IF_ERROR(json.status());
  const std::string path = Printable((folder_ / kPointers).string());
  const bool parsed =
      google::protobuf::json::JsonStringToMessage(*json, &pointers, {.ignore_unknown_fields = true})
          .ok();
  if (parsed && pointers.format() > kFormat) return InNewerFormat(path, pointers.format());
  if (!parsed || !IsVersionName(pointers.current()))
    return absl::DataLossError(
        absl::StrCat(path, " is damaged; `spare models promote VERSION` writes it anew"));
  auto& earlier = *pointers.mutable_earlier();
  const auto is_gone = [&](const std::string& name) {
    return !fs::exists(folder_ / kVersions / name, ignored);
  };
  earlier.erase(std::ranges::remove_if(earlier, is_gone).begin(), earlier.end());
  return pointers;
}

absl::StatusOr<store::v1::Manifest> Store::ReadManifest(std::string_view version) const {
  const fs::path folder = folder_ / kVersions / version;
  std::error_code ignored;
  if (!IsVersionName(version) || !fs::exists(folder, ignored)) {
    return absl::NotFoundError(absl::StrCat("the store ", Printable(folder_.string()),
                                            " has no version ", Quoted(version)));
  }
  auto manifest = ReadVersionManifest(folder);
  SPARE_RETURN_IF_ERROR(InVersion(manifest.status(), version));
  if (manifest->format() != kFormat)
    return InNewerFormat(absl::StrCat("version ", version), manifest->format());
  if (manifest->version() != version) {
    return InVersion(absl::DataLossError("its manifest belongs to " + manifest->version()),
                     version);
  }
  return manifest;
}

absl::StatusOr<Version> Store::Read(std::string_view version,
                                    absl::FunctionRef<bool(std::string_view)> wanted) const {
  SPARE_ASSIGN_OR_RETURN(store::v1::Manifest manifest, ReadManifest(version));
  store::v1::Manifest selection = manifest;
  selection.clear_blobs();
  for (const store::v1::Blob& blob : manifest.blobs()) {
    if (wanted(blob.name())) *selection.add_blobs() = blob;
  }
  auto blobs = ReadVersionBlobs(folder_ / kVersions / version, selection);
  SPARE_RETURN_IF_ERROR(InVersion(blobs.status(), version));
  return Version{std::move(manifest), *std::move(blobs)};
}

}  // namespace spare
