#pragma once

#include <bit>
#include <cstring>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "core/memory.h"
#include "core/status.h"

namespace spare {

// The contents of a version: bytes by name.
using Blobs = std::map<std::string, std::string, std::less<>>;

static_assert(std::endian::native == std::endian::little,
              "arrays are stored as they lie in memory");

// Removes a blob and returns it, so that loading never holds two copies of a whole version.
inline absl::StatusOr<std::string> TakeBlob(std::string_view name, Blobs& blobs) {
  const auto found = blobs.find(name);
  if (found == blobs.end()) return absl::DataLossError(absl::StrCat(name, " is missing"));
  return std::move(blobs.extract(found).mapped());
}

template <typename T>
  requires std::is_trivially_copyable_v<T>
void PutArray(std::string_view name, std::span<const T> values, Blobs& blobs) {
  blobs[std::string(name)].assign(reinterpret_cast<const char*>(values.data()),
                                  values.size_bytes());
}

template <typename T>
  requires std::is_trivially_copyable_v<T>
absl::StatusOr<std::vector<T>> TakeArray(std::string_view name, Blobs& blobs) {
  SPARE_ASSIGN_OR_RETURN(const std::string bytes, TakeBlob(name, blobs));
  if (bytes.size() % sizeof(T) != 0) {
    return absl::DataLossError(absl::StrCat(name, " ends in the middle of a value"));
  }
  std::vector<T> values;
  ReserveTable(bytes.size() / sizeof(T), values);
  values.resize(bytes.size() / sizeof(T));
  if (!values.empty()) std::memcpy(values.data(), bytes.data(), bytes.size());
  return values;
}

template <typename T>
void PutValue(std::string_view name, const T& value, Blobs& blobs) {
  PutArray<T>(name, {&value, 1}, blobs);
}

template <typename T>
absl::StatusOr<T> TakeValue(std::string_view name, Blobs& blobs) {
  SPARE_ASSIGN_OR_RETURN(const std::vector<T> values, TakeArray<T>(name, blobs));
  if (values.size() != 1) return absl::DataLossError(absl::StrCat(name, " has the wrong size"));
  return values.front();
}

}  // namespace spare
