#include "store/store.h"

#include <algorithm>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "core/status.h"
#include "core/text.h"
#include "store/files.h"
#include "store/version_folder.h"

namespace spare {
namespace {

namespace fs = std::filesystem;

constexpr char kVersions[] = "versions";
constexpr char kCurrent[] = "CURRENT";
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

}  // namespace

absl::Status Store::Prepare() const {
  std::error_code error;
  fs::create_directories(folder_ / kVersions, error);
  if (error) {
    return BadInput("cannot create the store ", Printable(folder_.string()), ": ", error.message());
  }
  const absl::Status writable = FileLock::Acquire(folder_ / kLock).status();
  return writable.ok() ? writable : BadInput(writable.message());
}

absl::StatusOr<std::string> Store::Publish(const store::v1::Training& training,
                                           const Blobs& blobs) const {
  SPARE_RETURN_IF_ERROR(Prepare());
  SPARE_ASSIGN_OR_RETURN(const FileLock lock, FileLock::Acquire(folder_ / kLock));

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
  return Catching("cannot publish", [&]() -> absl::StatusOr<std::string> {
    fs::remove_all(staging);  // What a killed trainer left.
    fs::create_directory(staging);
    SPARE_RETURN_IF_ERROR(WriteVersionFolder(staging / name, manifest, blobs));
    SPARE_ASSIGN_OR_RETURN(const auto written, ReadVersionManifest(staging / name));
    SPARE_RETURN_IF_ERROR(ReadVersionBlobs(staging / name, written).status());
    SPARE_RETURN_IF_ERROR(WriteFileDurably(staging / kCurrent, name + "\n"));
    SPARE_RETURN_IF_ERROR(RenameDurably(staging / name, folder_ / kVersions / name));
    SPARE_RETURN_IF_ERROR(RenameDurably(staging / kCurrent, folder_ / kCurrent));
    return name;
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
  SPARE_RETURN_IF_ERROR(List().status());
  const absl::StatusOr<std::string> pointer = ReadFile(folder_ / kCurrent);
  if (absl::IsNotFound(pointer.status())) {
    return absl::NotFoundError(
        absl::StrCat("the store ", Printable(folder_.string()),
                     " has no current version; `spare train` publishes one"));
  }
  SPARE_RETURN_IF_ERROR(pointer.status());
  const std::string_view name = absl::StripAsciiWhitespace(*pointer);
  if (!IsVersionName(name)) {
    return absl::DataLossError(absl::StrCat(Printable((folder_ / kCurrent).string()),
                                            " is damaged: it holds ", Quoted(name)));
  }
  return std::string(name);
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
  if (manifest->format() != kFormat) {
    return absl::FailedPreconditionError(
        absl::StrCat("version ", version, " is in format ", manifest->format(),
                     ", and this program reads format ", kFormat, "; upgrade spare"));
  }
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
