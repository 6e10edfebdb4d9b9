#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/blobs.h"
#include "spare/store/v1/version.pb.h"

namespace spare {

struct Version {
  store::v1::Manifest manifest;
  Blobs blobs;
};

// A folder of immutable versions, and a pointer to the current one. See docs/store.md.
//
// Any number of processes may read and publish at once. Readers write nothing. What is absent gives
// NotFound, what is damaged DataLoss, and a newer format FailedPrecondition.
class Store {
 public:
  static constexpr uint32_t kFormat = 1;

  explicit Store(std::filesystem::path folder) : folder_(std::move(folder)) {}

  // Creates the folder if need be and checks that it can be written, so that a trainer can fail
  // before it spends time.
  absl::Status Prepare() const;

  // Writes a version, verifies it and makes it current. Returns its name. If this fails or the
  // process dies, the current version is the old one or the whole new one.
  absl::StatusOr<std::string> Publish(const store::v1::Training& training,
                                      const Blobs& blobs) const;

  // Oldest first.
  absl::StatusOr<std::vector<std::string>> List() const;
  absl::StatusOr<std::string> Current() const;

  absl::StatusOr<store::v1::Manifest> ReadManifest(std::string_view version) const;

  // Checks every file against the manifest, then reads the blobs for which `wanted` is true.
  absl::StatusOr<Version> Read(
      std::string_view version,
      absl::FunctionRef<bool(std::string_view)> wanted = [](auto) { return true; }) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace spare
