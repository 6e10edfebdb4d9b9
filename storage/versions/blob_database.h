#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

// Named bytes in a RocksDB database that is written once.
namespace spare {

// Creates the database, and leaves it flushed and closed.
absl::Status WriteBlobDatabase(const std::filesystem::path& folder,
                               const std::map<std::string, std::string_view>& blobs);

// Reads one blob, and fails unless it has this size.
using ReadBlob = std::function<absl::StatusOr<std::string>(const std::string& name, size_t size)>;

// It writes nothing.
absl::StatusOr<ReadBlob> OpenBlobDatabase(const std::filesystem::path& folder);

}  // namespace spare
