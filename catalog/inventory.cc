#include "catalog/inventory.h"

#include <algorithm>
#include <map>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "core/status.h"
#include "core/text.h"

namespace spare {
namespace {

// Gives `shared` a copy of its own, and returns that to be changed.
template <typename T>
T& Unshare(std::shared_ptr<const T>& shared) {
  auto copy = std::make_shared<T>(*shared);
  shared = copy;
  return *copy;
}

std::string_view TextIn(const Attributes& attributes, std::string_view name) {
  for (const auto& [given, text] : attributes) {
    if (absl::EqualsIgnoreCase(given, name)) return text;
  }
  return "";
}

}  // namespace

Inventory::Inventory(const CatalogSnapshot& snapshot, const ItemVectors* vectors)
    : snapshot_(&snapshot),
      unavailable_(std::make_shared<ItemSet>(snapshot.trained.unavailable())),
      new_items_(snapshot.trained.size(), vectors),
      end_(new_items_.first()) {
  new_indexes_.fill(std::make_shared<Shard>());
  ItemSet available;
  for (ItemIndex item = 0; item < snapshot.trained.size(); ++item) {
    if (IsAvailable(item)) available.Add(item);
  }
  recommendable_ = std::make_shared<ItemSet>(std::move(available));
  for (const auto& [name, values] : snapshot.trained.attributes()) {
    AttributeColumn::Changes texts;
    for (ItemIndex item = 0; item < values.size(); ++item) texts.emplace_back(item, values[item]);
    auto column = std::make_shared<AttributeColumn>(name);
    column->Set(std::move(texts));
    columns_.push_back(std::move(column));
  }
}

void Inventory::AddListing() {
  const CatalogSnapshot& snapshot = *snapshot_;
  std::vector<LiveItem> untrained;
  for (ItemIndex row = 0; row < snapshot.listing.size(); ++row) {
    if (!snapshot.trained.Find(snapshot.listing.id(row)))
      untrained.push_back(StoredItem(snapshot.listing, row));
  }
  Set(untrained);
}

void Inventory::Set(std::span<const LiveItem> items) {
  const ItemIndex old_end = end_;
  const std::vector<ItemIndex> indexes = Intern(items);
  ItemSet& unavailable = Unshare(unavailable_);
  ItemSet& recommendable = Unshare(recommendable_);
  std::map<ItemIndex, Ranking> neighbours;
  for (size_t i = 0; i < items.size(); ++i) {
    const ItemIndex item = indexes[i];
    const Attributes& attributes = items[i].attributes;
    items[i].available ? unavailable.Remove(item) : unavailable.Add(item);
    items[i].available && !(IsNew(item) && attributes.empty()) ? recommendable.Add(item)
                                                               : recommendable.Remove(item);
    if (IsNew(item) &&
        (item >= old_end || !std::ranges::is_permutation(attributes, AttributesOf(item))))
      neighbours[item] =
          attributes.empty() ? Ranking() : snapshot_->content_neighbours().Of(attributes);
  }
  new_items_.Set(std::move(neighbours));
  SetAttributes(items, indexes);
}

std::vector<ItemIndex> Inventory::Intern(std::span<const LiveItem> items) {
  std::vector<ItemIndex> indexes;
  AttributeColumn::Changes ids;
  for (const LiveItem& item : items) {
    const std::optional<ItemIndex> known = Find(item.id);
    indexes.push_back(known ? *known : end_++);
    if (!known) ids.emplace_back(indexes.back(), item.id);
  }
  std::array<Shard*, kShards> copies = {};
  for (const auto& [item, id] : ids) {
    const size_t shard = std::hash<std::string_view>()(id) % kShards;
    if (copies[shard] == nullptr) copies[shard] = &Unshare(new_indexes_[shard]);
    copies[shard]->emplace(id, item);
  }
  if (!ids.empty()) Unshare(new_ids_).Set(std::move(ids));
  return indexes;
}

void Inventory::SetAttributes(std::span<const LiveItem> items, std::span<const ItemIndex> indexes) {
  for (const LiveItem& item : items) {
    for (const auto& [name, text] : item.attributes) {
      if (FindColumn(name) == nullptr)
        columns_.push_back(std::make_shared<AttributeColumn>(std::string(name)));
    }
  }
  for (auto& column : columns_) {
    AttributeColumn::Changes changes;
    for (size_t i = 0; i < items.size(); ++i) {
      const std::string_view text = TextIn(items[i].attributes, column->name());
      if (text != column->Text(indexes[i])) changes.emplace_back(indexes[i], text);
    }
    if (!changes.empty()) Unshare(column).Set(std::move(changes));
  }
}

std::optional<ItemIndex> Inventory::Find(std::string_view id) const {
  if (const std::optional<ItemIndex> trained = snapshot_->trained.Find(id)) return trained;
  const Shard& shard = *new_indexes_[std::hash<std::string_view>()(id) % kShards];
  const auto found = shard.find(id);
  return found == shard.end() ? std::nullopt : std::optional(found->second);
}

Attributes Inventory::AttributesOf(ItemIndex item) const {
  Attributes attributes;
  for (const auto& column : columns_) {
    if (const std::string_view text = column->Text(item); !text.empty())
      attributes.emplace_back(column->name(), text);
  }
  return attributes;
}

const AttributeColumn* Inventory::FindColumn(std::string_view name) const {
  for (const auto& column : columns_) {
    if (absl::EqualsIgnoreCase(column->name(), name)) return column.get();
  }
  return nullptr;
}

absl::StatusOr<const AttributeColumn*> Inventory::NeedColumn(std::string_view field,
                                                             std::string_view name) const {
  const AttributeColumn* column = FindColumn(name);
  if (column != nullptr && column->has_values()) return column;
  // gRPC drops a status whose message is more than a few kilobytes.
  const std::string names = absl::StrJoin(AttributeNames(), ", ").substr(0, 500);
  return BadInput(field, " names ", Quoted(name), ", but the items have ",
                  names.empty() ? "no attributes; train with --items" : Printable(names));
}

std::vector<std::string> Inventory::AttributeNames() const {
  std::vector<std::string> names;
  for (const auto& column : columns_) {
    if (column->has_values()) names.push_back(column->name());
  }
  return names;
}

}  // namespace spare
