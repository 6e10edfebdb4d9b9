#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "catalog/attribute_column.h"
#include "catalog/content.h"
#include "catalog/live_item.h"
#include "catalog/new_items.h"
#include "catalog/variants.h"

namespace spare {

// The shop's items as they are now, numbered for one version: its trained items, and after them the
// new ones. A copy shares all that it does not change.
class Inventory {
 public:
  using Ids = absl::flat_hash_set<std::string>;

  // `popularity` is by trained item, and `vectors` are as for NewItems. The first three must
  // outlive it. Without a snapshot, `trained` says what is available.
  Inventory(const Catalog& trained, std::span<const float> popularity, const ItemVectors* vectors,
            CatalogSnapshot::Shared snapshot);

  // Replaces all that live updates have said of these items, each of which may appear once.
  void Set(std::span<const ItemState> states);

  // Replaces the list of items that are never recommendable, whatever updates say. Blocking a
  // parent blocks its variants.
  void Block(std::shared_ptr<const Ids> ids);
  bool IsBlocked(std::string_view id) const { return blocked_->contains(id); }
  bool IsBlocked(ItemIndex item) const {
    return !blocked_->empty() && (IsBlocked(id(item)) || IsBlocked(ParentId(item)));
  }

  const CatalogSnapshot::Shared& snapshot() const { return snapshot_; }

  // As ApplyUpdate needs it.
  bool Knows(std::string_view id) const;

  std::optional<ItemIndex> Find(std::string_view id) const;

  // Empty for an item that was deleted.
  std::string_view id(ItemIndex item) const {
    return IsNew(item) ? new_ids_->Text(item) : trained_->id(item);
  }

  // Empty if the item is no variant.
  std::string_view ParentId(ItemIndex item) const {
    const ItemIndex parent = variants_->ParentOf(item);
    return parent == kNoParent ? "" : id(parent);
  }

  // The new items are those from new_items().first() to below end().
  const NewItems& new_items() const { return new_items_; }
  bool IsNew(ItemIndex item) const { return item >= new_items_.first(); }
  ItemIndex end() const { return end_; }

  const Variants& variants() const { return *variants_; }

  // A parent is available if any of its variants is.
  bool IsAvailable(ItemIndex item) const { return available_->Contains(item); }

  // The available items that are not blocked, and are trained or have attributes, variants or a
  // parent.
  const std::shared_ptr<const ItemSet>& recommendable() const { return recommendable_; }

  // The representatives of those.
  const std::shared_ptr<const ItemSet>& representatives() const { return representatives_; }

  // With those that it inherits.
  Attributes AttributesOf(ItemIndex item) const;

  // The same under their well-known names, as models learn them.
  Attributes ContentOf(ItemIndex item) const { return ContentIn(columns_, snapshot_.get(), item); }
  std::span<const std::shared_ptr<const AttributeColumn>> columns() const { return columns_; }

  // Null if there is none of that name or well-known name, whatever its letter case.
  const AttributeColumn* FindColumn(std::string_view name) const;

  // The same, but none is bad input in `field`.
  absl::StatusOr<const AttributeColumn*> NeedColumn(std::string_view field,
                                                    std::string_view name) const;

  // All names that FindColumn knows, each with its column.
  std::vector<std::pair<std::string_view, const AttributeColumn*>> NamedColumns() const;

 private:
  using Shard = absl::flat_hash_map<std::string, ItemIndex>;
  using Batch = absl::flat_hash_map<ItemIndex, const LiveItem*>;
  static constexpr size_t kShards = 64;
  struct LazyNeighbours;

  static Attributes ContentIn(std::span<const std::shared_ptr<const AttributeColumn>> columns,
                              const CatalogSnapshot* snapshot, ItemIndex item);

  void LoadTrained();
  void LoadSnapshot();
  void AddColumn(std::string_view name);

  // Numbers those that are not yet known.
  void Intern(std::span<const std::string_view> ids);
  void Forget(std::span<const LiveItem> items);

  // These add to `affected` the other items of the products that change.
  void SetParents(const Batch& batch, ItemSet& affected);
  void AddRelatives(ItemSet& affected) const;

  // Adds to `changed` the items whose attributes do.
  void SetFacts(const Batch& batch, std::span<const ItemIndex> affected, ItemSet& changed);
  void DeriveMixed(std::span<const ItemIndex> affected);
  void DeriveAvailability(std::span<const ItemIndex> affected);
  void DeriveNeighbours(std::span<const ItemIndex> affected, const ItemSet& changed);

  const Catalog* trained_;
  CatalogSnapshot::Shared snapshot_;
  std::shared_ptr<LazyNeighbours> neighbours_;
  std::shared_ptr<const Variants> variants_ = std::make_shared<Variants>();
  std::vector<std::shared_ptr<const AttributeColumn>> columns_;

  std::shared_ptr<const Ids> blocked_ = std::make_shared<Ids>();

  // As in LiveItem, and then what follows from those.
  std::shared_ptr<const ItemSet> listed_ = std::make_shared<ItemSet>();
  std::shared_ptr<const ItemSet> withdrawn_ = listed_;
  std::shared_ptr<const ItemSet> available_ = listed_;
  std::shared_ptr<const ItemSet> recommendable_ = listed_;
  std::shared_ptr<const ItemSet> representatives_ = listed_;

  NewItems new_items_;
  ItemIndex end_;
  std::shared_ptr<const AttributeColumn> new_ids_ =
      std::make_shared<AttributeColumn>("id", /*is_indexed=*/false);
  std::array<std::shared_ptr<const Shard>, kShards> new_indexes_;  // By the id's hash.
};

}  // namespace spare
