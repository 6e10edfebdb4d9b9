#pragma once

#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "core/catalog_snapshot.h"
#include "storage/versions/store.h"

namespace spare {

// The store's catalogue. A store without one has that of its current version, if it was trained
// with an item file, and otherwise null.
absl::StatusOr<CatalogSnapshot::Shared> SnapshotInForce(const Store& store);

// Gives a store without a catalogue the newest item file of these versions, so that stock no longer
// depends on which of them is served.
absl::Status AdoptSnapshot(const Store& store, std::span<const std::string> versions);

struct SnapshotResult {
  enum Outcome : uint8_t { kPublished, kUnchanged, kOlder, kRefused };

  Outcome outcome;
  std::string name;  // Of the snapshot that is now in force, if it is in the store's catalogue.
  std::string text;  // A sentence for people.
};

// Publishes `snapshot`, unless it is the same as `previous`, older, or suspect; `force` overrides
// the last two. It first notes in `snapshot` what `previous`, which may be null, had besides.
// Attributes that are `withheld` are not missed. A first snapshot is compared with any `trained`
// items.
absl::StatusOr<SnapshotResult> PublishSnapshot(const Store& store, CatalogSnapshot& snapshot,
                                               const CatalogSnapshot* previous,
                                               std::span<const std::string> withheld, bool force,
                                               const Catalog* trained = nullptr);

}  // namespace spare
