#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "core/catalog_snapshot.h"
#include "storage/versions/store.h"

// The catalogue's timeline: a store of its own, Store::Snapshots(), whose versions are snapshots.
namespace spare {

// The name of the current snapshot, or nothing if there is none.
absl::StatusOr<std::string> CurrentSnapshotName(const Store& snapshots);

// Null if there is none.
absl::StatusOr<CatalogSnapshot::Shared> ReadCurrentSnapshot(const Store& snapshots);

// Makes it the current one, and returns its name. It is not checked.
absl::StatusOr<std::string> WriteSnapshot(const Store& snapshots, const CatalogSnapshot& snapshot);

}  // namespace spare
