#pragma once

#include <filesystem>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "spare/store/v1/version.pb.h"
#include "storage/versions/component.h"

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
                                const Components& components);

absl::StatusOr<store::v1::Manifest> ReadVersionManifest(const std::filesystem::path& folder);

// Checks every file against the manifest. Then reads each component into what `target` gives for
// its name, unless that is null.
absl::Status ReadComponents(const std::filesystem::path& folder,
                            const store::v1::Manifest& manifest,
                            absl::FunctionRef<Component*(const std::string&)> target);

}  // namespace spare
