#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "catalog/attribute_column.h"
#include "catalog/live_item.h"
#include "catalog/new_items.h"
#include "catalog/snapshot.h"

namespace spare {

// A version's items as they are now: the trained ones and the new, with live changes applied. A
// copy shares all that it does not change, and the snapshot must outlive it.
class Inventory {
 public:
  // It starts with the trained items alone. `vectors` are as for NewItems.
  Inventory(const CatalogSnapshot& snapshot, const ItemVectors* vectors);

  // Adds the others of the version's item file.
  void AddListing();

  // Replaces all that is known of these items, each of which may appear once.
  void Set(std::span<const LiveItem> items);

  std::optional<ItemIndex> Find(std::string_view id) const;
  std::string_view id(ItemIndex item) const {
    return IsNew(item) ? new_ids_->Text(item) : snapshot_->trained.id(item);
  }

  // The new items are those from new_items().first() to below end().
  const NewItems& new_items() const { return new_items_; }
  bool IsNew(ItemIndex item) const { return item >= new_items_.first(); }
  ItemIndex end() const { return end_; }

  bool IsAvailable(ItemIndex item) const { return !unavailable_->Contains(item); }

  // The available items that are trained or have attributes.
  const std::shared_ptr<const ItemSet>& recommendable() const { return recommendable_; }

  Attributes AttributesOf(ItemIndex item) const;
  std::span<const std::shared_ptr<const AttributeColumn>> columns() const { return columns_; }

  // Null if there is none of that name, whatever its letter case.
  const AttributeColumn* FindColumn(std::string_view name) const;

  // The same, but one that no item has is bad input in `field`.
  absl::StatusOr<const AttributeColumn*> NeedColumn(std::string_view field,
                                                    std::string_view name) const;

  // The attributes that some item has.
  std::vector<std::string> AttributeNames() const;

 private:
  using Shard = absl::flat_hash_map<std::string, ItemIndex>;
  static constexpr size_t kShards = 64;

  // Returns the index of each of `items`, numbering those that are not yet known.
  std::vector<ItemIndex> Intern(std::span<const LiveItem> items);
  void SetAttributes(std::span<const LiveItem> items, std::span<const ItemIndex> indexes);

  const CatalogSnapshot* snapshot_;
  std::shared_ptr<const ItemSet> unavailable_;
  std::shared_ptr<const ItemSet> recommendable_;
  std::vector<std::shared_ptr<const AttributeColumn>> columns_;

  NewItems new_items_;
  ItemIndex end_;
  std::shared_ptr<const AttributeColumn> new_ids_ = std::make_shared<AttributeColumn>("id");
  std::array<std::shared_ptr<const Shard>, kShards> new_indexes_;  // By the id's hash.
};

}  // namespace spare
