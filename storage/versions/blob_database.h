#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "core/blobs.h"

namespace spare {

// Makes a new RocksDB database of `blobs` in `folder`, flushed and closed.
absl::Status WriteBlobDatabase(const std::filesystem::path& folder, const Blobs& blobs);

// Reads the blobs named in `sizes`, writing nothing to `folder`. A database with damaged metadata
// can open and lack keys, so a blob of another size than the one given is an error.
absl::StatusOr<Blobs> ReadBlobDatabase(const std::filesystem::path& folder,
                                       const std::map<std::string, uint64_t>& sizes);

}  // namespace spare
