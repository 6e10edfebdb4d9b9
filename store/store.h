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
#include "store/pointers.h"

namespace spare {

struct Version {
  store::v1::Manifest manifest;
  Blobs blobs;
};

struct Published {
  std::string version;
  bool is_current = false;
};

// A folder of immutable versions, and pointers to those that are served. See docs/store.md.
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

  // Writes a version and verifies it. With `promote`, makes it current unless the store is held. If
  // this fails or the process dies, the current version is the old one or the whole new one.
  absl::StatusOr<Published> Publish(const store::v1::Training& training, const Blobs& blobs,
                                    bool promote = true) const;

  // Lets `change` edit the pointers, and writes them atomically unless it fails. With `repair`,
  // damaged pointers are taken as empty.
  absl::StatusOr<Pointers> ChangePointers(absl::FunctionRef<absl::Status(Pointers&)> change,
                                          bool repair = false) const;

  // Deletes the dispensable versions, and returns their names.
  absl::StatusOr<std::vector<std::string>> Prune(size_t keep) const;

  // Where live item state is kept by default.
  std::filesystem::path StateFolder() const { return folder_ / "state"; }

  // Oldest first.
  absl::StatusOr<std::vector<std::string>> List() const;
  absl::StatusOr<std::string> Current() const;

  // They are empty in a folder where nothing has been published.
  absl::StatusOr<Pointers> ReadPointers() const;

  absl::StatusOr<store::v1::Manifest> ReadManifest(std::string_view version) const;

  // Checks every file against the manifest, then reads the blobs for which `wanted` is true.
  absl::StatusOr<Version> Read(
      std::string_view version,
      absl::FunctionRef<bool(std::string_view)> wanted = [](auto) { return true; }) const;

 private:
  // The caller holds the lock.
  absl::Status WritePointers(Pointers pointers) const;

  std::filesystem::path folder_;
};

}  // namespace spare
