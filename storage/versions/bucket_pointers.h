#pragma once

#include <string>

#include "absl/status/statusor.h"

// The pointers as an object. Arrow reads an object's length and then its bytes, so one that is
// overwritten meanwhile can come back cut short. So they have a fixed length and their own hash,
// and are still JSON.
namespace spare {

// `json` is an object with at least one field.
absl::Status WriteBucketPointers(const std::string& url, const std::string& json);

// Also reads pointers that were copied from a folder, and have no hash.
absl::StatusOr<std::string> ReadBucketPointers(const std::string& url);

}  // namespace spare
