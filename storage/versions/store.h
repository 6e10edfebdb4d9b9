#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "spare/store/v1/version.pb.h"
#include "storage/versions/component.h"
#include "storage/versions/pointers.h"

namespace spare {

class Medium;

struct StoredVersion {
  store::v1::Manifest manifest;
  Components components;
};

struct Published {
  std::string version;
  bool is_current = false;
};

// Immutable versions in a folder or a bucket, and pointers to those that are served. See
// docs/store.md.
//
// Any number of processes may read and publish at once. Readers write nothing there. What is absent
// gives NotFound, what is damaged DataLoss, and a newer format FailedPrecondition.
class Store {
 public:
  // What is written. Versions of every earlier format are read too.
  static constexpr uint32_t kVersionFormat = 2;
  static constexpr uint32_t kPointersFormat = 1;

  // `location` is a folder or s3://BUCKET/PREFIX. With `keep_copies`, the versions that are read
  // from a bucket stay on the local disk.
  explicit Store(std::string location, bool keep_copies = false);

  bool IsInBucket() const;

  // The stores within this one that hold the catalogue's snapshots, and the placements files.
  Store Snapshots() const { return Within("catalog"); }
  Store ForPlacements() const { return Within("placements"); }

  // Those copies, with the pointers as they were last read. None for a folder.
  std::optional<Store> Copies() const;

  // Has the copy of this version kept ahead of those that were only read.
  void KeepCopy(std::string_view version) const;

  // Creates the folder if need be and checks that it can be written, so that a trainer can fail
  // before it spends time.
  absl::Status Prepare() const;

  // Writes a version and verifies it. With `promote`, makes it current unless the store is held. If
  // this fails or the process dies, the current version is the old one or the whole new one.
  absl::StatusOr<Published> Publish(const store::v1::Training& training,
                                    const Components& components, bool promote = true) const;

  // Lets `change` edit the pointers, and writes them atomically unless it fails. With `repair`,
  // damaged pointers are taken as empty.
  absl::StatusOr<Pointers> ChangePointers(absl::FunctionRef<absl::Status(Pointers&)> change,
                                          bool repair = false) const;

  // Deletes the dispensable versions, and returns their names.
  absl::StatusOr<std::vector<std::string>> Prune(size_t keep) const;

  // Where live item state is kept by default, unless the store is in a bucket.
  std::filesystem::path StateFolder() const { return std::filesystem::path(location_) / "state"; }

  // Oldest first.
  absl::StatusOr<std::vector<std::string>> List() const;
  absl::StatusOr<std::string> Current() const;

  // They are empty in a folder where nothing has been published.
  absl::StatusOr<Pointers> ReadPointers() const;

  // Cheaper, but `earlier` may name versions that are gone.
  absl::StatusOr<Pointers> PeekAtPointers() const;

  absl::StatusOr<store::v1::Manifest> ReadManifest(std::string_view version) const;

  // Checks every file against the manifest, then reads the components for which `wanted` is true.
  absl::StatusOr<StoredVersion> Read(
      std::string_view version,
      absl::FunctionRef<bool(std::string_view)> wanted = [](auto) { return true; }) const;

 private:
  Store Within(std::string_view folder) const;
  absl::Status Visit(std::string_view version, bool whole,
                     absl::FunctionRef<absl::Status(const std::filesystem::path&)> read) const;

  std::string location_;
  bool keep_copies_;
  std::shared_ptr<const Medium> medium_;
};

}  // namespace spare
