#pragma once

#include <filesystem>

#include "absl/status/statusor.h"
#include "core/blobs.h"
#include "spare/store/v1/version.pb.h"

// The files of one version: a database, a manifest of it, and the manifest's hash.
namespace spare {

// Fills `folder`, which must not exist, adding the files and blobs to `manifest`.
absl::Status WriteVersionFolder(const std::filesystem::path& folder, store::v1::Manifest manifest,
                                const Blobs& blobs);

absl::StatusOr<store::v1::Manifest> ReadVersionManifest(const std::filesystem::path& folder);

// Checks the size and hash of every file in `manifest`, then reads the blobs that it lists.
absl::StatusOr<Blobs> ReadVersionBlobs(const std::filesystem::path& folder,
                                       const store::v1::Manifest& manifest);

}  // namespace spare
