#pragma once

#include "absl/time/time.h"
#include "catalog/content_neighbours.h"
#include "core/catalog_snapshot.h"
#include "spare/v1/catalog.pb.h"
#include "storage/state/item_store.h"

// How live updates add up, and how they combine with a snapshot. docs/items.md has the rule.
namespace spare {

// `is_known` is whether the item was trained on, or is or lately was in the snapshot.
void ApplyUpdate(const v1::ItemUpdate& update, absl::Time now, bool is_known, ItemState& state);

// An item as it is served, before it inherits anything. It points into what it was made from.
struct LiveItem {
  std::string_view id;
  std::string_view parent;
  bool exists = true;  // If not, nothing knows of it any more.
  bool is_listed = true;
  bool is_withdrawn =
      false;  // Sold out, hidden or unlisted outright, which holds for any variants too.
  Attributes attributes;  // An empty value says only that there is such an attribute.
};

// `snapshot` may be null. The attributes of `trained` fill its gaps.
LiveItem Combine(std::string_view id, const Catalog& trained, const CatalogSnapshot* snapshot,
                 const ItemState& state);

}  // namespace spare
