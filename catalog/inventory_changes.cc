// Building an inventory, and applying live updates to it.

#include <algorithm>
#include <mutex>

#include "absl/strings/match.h"
#include "catalog/inventory.h"

namespace spare {
namespace {

// Items are loaded so few at a time that their descriptions stay in the processor's cache.
constexpr size_t kFactsChunk = 1024;

// Among this many items, those that are alike share their content neighbours.
constexpr size_t kNeighboursChunk = 16384;

// Returns what `shared` points to for changing, having copied it if another inventory has it too.
// One that another thread can read is always also held by the inventory that this one was copied
// from.
template <typename T>
T& Unshare(std::shared_ptr<const T>& shared) {
  if (shared.use_count() > 1) shared = std::make_shared<T>(*shared);
  return const_cast<T&>(*shared);
}

void Assign(ItemIndex item, bool is_in, std::shared_ptr<const ItemSet>& set) {
  if (set->Contains(item) != is_in) is_in ? Unshare(set).Add(item) : Unshare(set).Remove(item);
}

std::string_view TextIn(const Attributes& attributes, std::string_view name) {
  for (const auto& [given, text] : attributes) {
    if (given.size() == name.size() && absl::EqualsIgnoreCase(given, name)) return text;
  }
  return "";
}

void InChunks(std::span<const ItemIndex> items, size_t size,
              absl::FunctionRef<void(std::span<const ItemIndex>)> visit) {
  for (size_t first = 0; first < items.size(); first += size)
    visit(items.subspan(first, std::min(size, items.size() - first)));
}

}  // namespace

// Built at first need, since many shops have no new items. It is of the attributes before any live
// update.
struct Inventory::LazyNeighbours {
  const ContentNeighbours& Get() {
    std::call_once(once, [&] {
      built = std::make_unique<ContentNeighbours>(
          [&](ItemIndex item) { return ContentIn(columns, snapshot.get(), item); }, popularity);
      columns.clear();
    });
    return *built;
  }

  std::span<const float> popularity;
  std::vector<std::shared_ptr<const AttributeColumn>> columns;
  CatalogSnapshot::Shared snapshot;
  std::once_flag once;
  std::unique_ptr<ContentNeighbours> built;
};

Inventory::Inventory(const Catalog& trained, std::span<const float> popularity,
                     const ItemVectors* vectors, CatalogSnapshot::Shared snapshot)
    : trained_(&trained),
      snapshot_(std::move(snapshot)),
      neighbours_(std::make_shared<LazyNeighbours>()),
      new_items_(trained.size(), vectors),
      end_(new_items_.first()) {
  new_indexes_.fill(std::make_shared<Shard>());
  neighbours_->popularity = popularity;
  neighbours_->snapshot = snapshot_;
  snapshot_ == nullptr ? LoadTrained() : LoadSnapshot();
}

void Inventory::LoadTrained() {
  for (ItemIndex item = 0; item < trained_->size(); ++item)
    Assign(item, !trained_->unavailable().Contains(item), listed_);
  representatives_ = recommendable_ = available_ = listed_;
  for (const auto& [name, values] : trained_->attributes()) {
    AttributeColumn::Changes texts;
    for (ItemIndex item = 0; item < values.size(); ++item) texts.emplace_back(item, values[item]);
    AddColumn(name);
    Unshare(columns_.back()).Set(std::move(texts));
  }
  neighbours_->columns = columns_;
}

void Inventory::LoadSnapshot() {
  const CatalogSnapshot& snapshot = *snapshot_;
  const Catalog& rows = snapshot.items;
  for (const Catalog* catalog : {&rows, trained_}) {
    for (const Catalog::Attribute& attribute : catalog->attributes()) AddColumn(attribute.name);
  }
  for (const std::string& name : snapshot.former_attributes) AddColumn(name);

  // The representatives of new products come first, so that the search passes over no other items.
  ItemSet are_parents;
  ItemSet represented;
  for (ItemIndex row = 0; row < snapshot.parents.size(); ++row) {
    const ItemIndex parent = snapshot.parents[row];
    if (parent == kNoParent) continue;
    are_parents.Add(parent);
    if (trained_->Find(rows.id(parent)) || trained_->Find(rows.id(row))) represented.Add(parent);
  }
  std::vector<std::string_view> ids;
  std::vector<std::string_view> others;
  for (ItemIndex row = 0; row < rows.size(); ++row) {
    const ItemIndex parent = snapshot.ParentOf(row);
    (are_parents.Contains(row) || (parent != kNoParent && represented.Contains(parent)) ? others
                                                                                        : ids)
        .push_back(rows.id(row));
    if (parent != kNoParent) represented.Add(parent);
  }
  Intern(ids);
  Intern(others);
  std::vector<ItemIndex> parents(snapshot.parents.empty() ? 0 : end_, kNoParent);
  for (ItemIndex row = 0; row < snapshot.parents.size(); ++row) {
    if (snapshot.parents[row] != kNoParent)
      parents[Find(rows.id(row)).value_or(0)] = Find(rows.id(snapshot.parents[row])).value_or(0);
  }
  variants_ = std::make_shared<Variants>(std::move(parents), trained_->size());

  std::vector<ItemIndex> all;
  for (ItemIndex item = 0; item < end_; ++item) {
    if (item < trained_->size() || IsNew(item)) all.push_back(item);
  }
  // Variants come last, since they inherit.
  std::vector<ItemIndex> in_order = all;
  std::ranges::stable_partition(
      in_order, [&](ItemIndex item) { return variants_->ParentOf(item) == kNoParent; });
  ItemSet changed;
  InChunks(in_order, kFactsChunk, [&](std::span<const ItemIndex> chunk) {
    std::vector<LiveItem> items;
    items.reserve(chunk.size());
    Batch batch(chunk.size());
    for (const ItemIndex item : chunk)
      batch[item] = &items.emplace_back(
          Combine(id(item), *trained_, &snapshot, ItemState::default_instance()));
    SetFacts(batch, chunk, changed);
  });
  DeriveMixed(all);
  neighbours_->columns = columns_;
  DeriveAvailability(all);
  InChunks(all, kNeighboursChunk,
           [&](std::span<const ItemIndex> chunk) { DeriveNeighbours(chunk, changed); });
}

void Inventory::Set(std::span<const ItemState> states) {
  std::vector<LiveItem> items;
  items.reserve(states.size());
  std::vector<std::string_view> ids;
  for (const ItemState& state : states) {
    const LiveItem& item =
        items.emplace_back(Combine(state.item_id(), *trained_, snapshot_.get(), state));
    if (item.exists) ids.push_back(item.id);
    if (!item.parent.empty()) ids.push_back(item.parent);
    for (const auto& [name, text] : item.attributes) AddColumn(name);
  }
  Intern(ids);
  Batch batch;
  ItemSet affected;
  for (const LiveItem& item : items) {
    if (const std::optional<ItemIndex> index = Find(item.id)) {
      batch[*index] = &item;
      affected.Add(*index);
    }
  }
  SetParents(batch, affected);
  const std::vector<ItemIndex> all = affected.items();
  ItemSet changed;
  SetFacts(batch, all, changed);
  DeriveMixed(all);
  DeriveAvailability(all);
  InChunks(all, kNeighboursChunk,
           [&](std::span<const ItemIndex> chunk) { DeriveNeighbours(chunk, changed); });
  Forget(items);
}

void Inventory::Block(std::shared_ptr<const Ids> ids) {
  ItemSet affected;
  for (const Ids* list : {blocked_.get(), ids.get()}) {
    for (const std::string& id : *list) {
      if (const std::optional<ItemIndex> item = Find(id)) affected.Add(*item);
    }
  }
  blocked_ = std::move(ids);
  AddRelatives(affected);
  DeriveAvailability(affected.items());
}

void Inventory::AddColumn(std::string_view name) {
  if (FindColumn(name) != nullptr) return;
  const auto column = std::make_shared<AttributeColumn>(std::string(name));
  column->like_parent = variants_->variants();
  columns_.push_back(column);
}

void Inventory::Intern(std::span<const std::string_view> ids) {
  AttributeColumn::Changes added;
  for (const std::string_view id : ids) {
    if (Find(id)) continue;
    Unshare(new_indexes_[std::hash<std::string_view>()(id) % kShards]).emplace(id, end_);
    added.emplace_back(end_++, id);
  }
  if (!added.empty()) Unshare(new_ids_).Set(std::move(added));
}

// Their numbers are not used again until the next version or snapshot is loaded.
void Inventory::Forget(std::span<const LiveItem> items) {
  AttributeColumn::Changes removed;
  for (const LiveItem& item : items) {
    const std::optional<ItemIndex> index = item.exists ? std::nullopt : Find(item.id);
    if (!index || variants_->IsNamed(*index)) continue;
    Unshare(new_indexes_[std::hash<std::string_view>()(item.id) % kShards]).erase(item.id);
    removed.emplace_back(*index, "");
  }
  if (!removed.empty()) Unshare(new_ids_).Set(std::move(removed));
}

void Inventory::AddRelatives(ItemSet& affected) const {
  if (variants_->empty()) return;
  ItemSet products;
  for (const ItemIndex item : affected.items()) products.Add(variants_->ProductOf(item));
  for (const ItemIndex product : products.items()) {
    affected.Add(product);
    for (const ItemIndex variant : variants_->Of(product)) affected.Add(variant);
  }
}

void Inventory::SetParents(const Batch& batch, ItemSet& affected) {
  const std::vector<ItemIndex>& old = variants_->parents();
  std::vector<ItemIndex> parents;
  for (const auto [index, item] : batch) {
    const ItemIndex parent = item->parent.empty() || item->parent == item->id
                                 ? kNoParent
                                 : Find(item->parent).value_or(kNoParent);
    const ItemIndex before = index < old.size() ? old[index] : kNoParent;
    if (parent == before) continue;
    if (parents.empty()) parents = old;
    parents.resize(end_, kNoParent);
    parents[index] = parent;
    for (const ItemIndex each : {parent, before}) {
      if (each != kNoParent) affected.Add(each);
    }
  }
  AddRelatives(affected);
  if (parents.empty()) return;
  variants_ = std::make_shared<Variants>(std::move(parents), trained_->size());
  AddRelatives(affected);
}

void Inventory::SetFacts(const Batch& batch, std::span<const ItemIndex> affected,
                         ItemSet& changed) {
  for (const auto [index, item] : batch) {
    Assign(index, item->is_listed, listed_);
    Assign(index, item->is_withdrawn, withdrawn_);
  }
  const auto given = [&](ItemIndex item) {
    const auto found = batch.find(item);
    return found == batch.end() ? nullptr : found->second;
  };
  std::vector<std::pair<const LiveItem*, const LiveItem*>> items;  // Each with its parent.
  items.reserve(affected.size());
  for (const ItemIndex item : affected)
    items.emplace_back(given(item), given(variants_->ParentOf(item)));
  for (auto& column : columns_) {
    const auto own_text = [&](ItemIndex item, const LiveItem* live) {
      return live != nullptr                    ? TextIn(live->attributes, column->name())
             : column->inherited.Contains(item) ? ""
                                                : column->Text(item);
    };
    AttributeColumn::Changes changes;
    std::vector<std::pair<ItemSet AttributeColumn::*, ItemIndex>> flips;
    for (size_t i = 0; i < affected.size(); ++i) {
      const ItemIndex item = affected[i];
      const ItemIndex parent = variants_->ParentOf(item);
      const std::string_view own = own_text(item, items[i].first);
      const std::string_view shared = parent == kNoParent ? "" : own_text(parent, items[i].second);
      const std::string_view text = own.empty() ? shared : own;
      if (column->inherited.Contains(item) != (own.empty() && !text.empty()))
        flips.emplace_back(&AttributeColumn::inherited, item);
      const bool moves =
          column->like_parent.Contains(item) != (parent != kNoParent && text == shared);
      if (moves) flips.emplace_back(&AttributeColumn::like_parent, item);
      const bool is_same = text == column->Text(item);
      if (!is_same) changed.Add(item);
      if (!is_same || (moves && !text.empty())) changes.emplace_back(item, text);
    }
    if (changes.empty() && flips.empty()) continue;
    AttributeColumn& own = Unshare(column);
    for (const auto [set, item] : flips)
      (own.*set).Contains(item) ? (own.*set).Remove(item) : (own.*set).Add(item);
    own.Set(std::move(changes));
  }
}

// `affected` holds whole products.
void Inventory::DeriveMixed(std::span<const ItemIndex> affected) {
  for (auto& column : columns_) {
    const auto assign = [&](ItemIndex item, bool is_mixed) {
      if (column->mixed.Contains(item) != is_mixed)
        is_mixed ? Unshare(column).mixed.Add(item) : Unshare(column).mixed.Remove(item);
    };
    for (const ItemIndex item : affected) {
      if (variants_->ParentOf(item) != kNoParent) continue;
      const std::span<const ItemIndex> members = variants_->Of(item);
      const bool is_mixed = !std::ranges::all_of(
          members, [&](ItemIndex variant) { return column->like_parent.Contains(variant); });
      assign(item, is_mixed);
      for (const ItemIndex variant : members) assign(variant, is_mixed);
    }
  }
}

// `affected` holds whole products.
void Inventory::DeriveAvailability(std::span<const ItemIndex> affected) {
  const Variants& variants = *variants_;
  const auto is_on_sale = [&](ItemIndex item) {
    return listed_->Contains(item) && !withdrawn_->Contains(item) &&
           !withdrawn_->Contains(variants.ProductOf(item));
  };
  const auto is_offered = [&](ItemIndex item) { return is_on_sale(item) && !IsBlocked(item); };
  for (const ItemIndex item : affected) {
    const std::span<const ItemIndex> members =
        variants.Of(item).empty() ? std::span(&item, 1) : variants.Of(item);
    const auto has_value = [&](const auto& column) { return !column->Text(item).empty(); };
    Assign(item, std::ranges::any_of(members, is_on_sale), available_);
    Assign(item,
           std::ranges::any_of(members, is_offered) &&
               (!IsNew(item) || variants.grouped().Contains(item) ||
                std::ranges::any_of(columns_, has_value)),
           recommendable_);
  }
  for (const ItemIndex item : affected)
    Assign(
        item,
        variants.Representative(item) == item && recommendable_->Contains(variants.ProductOf(item)),
        representatives_);
}

// Only a listed product's representative has any, since they take time and memory.
void Inventory::DeriveNeighbours(std::span<const ItemIndex> affected, const ItemSet& changed) {
  NewItems::Changes changes;
  ContentNeighbours::Cache cache;
  for (const ItemIndex item : affected) {
    if (!IsNew(item)) continue;
    const bool needs = variants_->grouped().Contains(item) ? variants_->Representative(item) == item
                                                           : listed_->Contains(item);
    if (needs ? changed.Contains(item) || !new_items_.Has(item) : new_items_.Has(item))
      changes.emplace_back(item, needs ? neighbours_->Get().Of(ContentOf(item), cache) : nullptr);
  }
  new_items_.Set(changes);
}

}  // namespace spare
