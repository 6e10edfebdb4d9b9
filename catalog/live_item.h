#pragma once

#include "absl/time/time.h"
#include "catalog/content_neighbours.h"
#include "catalog/snapshot.h"
#include "spare/v1/catalog.pb.h"
#include "storage/state/item_store.h"

// How live updates add up, and how they combine with a version. docs/items.md has the rules.
namespace spare {

// `is_known` is whether the version being served has the item.
void ApplyUpdate(const v1::ItemUpdate& update, absl::Time now, bool is_known, ItemState& state);

// An item as it is served. It points into what it was made from.
struct LiveItem {
  std::string_view id;
  bool available = true;
  Attributes attributes;
};

LiveItem StoredItem(const Catalog& catalog, ItemIndex item);
LiveItem Combine(const CatalogSnapshot& snapshot, const ItemState& state);

}  // namespace spare
