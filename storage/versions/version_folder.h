#pragma once

#include <filesystem>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/blobs.h"
#include "spare/store/v1/version.pb.h"

// The files of one version: a database, a manifest of it, and the manifest's hash.
namespace spare {

inline constexpr char kDatabaseFolder[] = "db";
inline constexpr char kManifestHashFile[] = "manifest.sha256";

// A version is named for a time, in UTC.
std::string VersionName(absl::Time time);

// The time that a name spells, or the infinite past if it is no version's.
absl::Time VersionTime(std::string_view name);

inline bool IsVersionName(std::string_view name) {
  return VersionTime(name) != absl::InfinitePast();
}

// Fills `folder`, which must not exist, adding the files and blobs to `manifest`.
absl::Status WriteVersionFolder(const std::filesystem::path& folder, store::v1::Manifest manifest,
                                const Blobs& blobs);

absl::StatusOr<store::v1::Manifest> ReadVersionManifest(const std::filesystem::path& folder);

// Checks the size and hash of every file in `manifest`, then reads the blobs that it lists.
absl::StatusOr<Blobs> ReadVersionBlobs(const std::filesystem::path& folder,
                                       const store::v1::Manifest& manifest);

}  // namespace spare
