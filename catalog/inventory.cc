// Reading an inventory. inventory_changes.cc builds and changes one.

#include "catalog/inventory.h"

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "core/status.h"
#include "core/text.h"
#include "core/well_known.h"

namespace spare {

bool Inventory::Knows(std::string_view id) const {
  return trained_->Find(id) ||
         (snapshot_ != nullptr && (snapshot_->items.Find(id) || snapshot_->dropped.Find(id)));
}

std::optional<ItemIndex> Inventory::Find(std::string_view id) const {
  if (const std::optional<ItemIndex> trained = trained_->Find(id)) return trained;
  const Shard& shard = *new_indexes_[std::hash<std::string_view>()(id) % kShards];
  const auto found = shard.find(id);
  return found == shard.end() ? std::nullopt : std::optional(found->second);
}

Attributes Inventory::AttributesOf(ItemIndex item) const {
  return ContentIn(columns_, nullptr, item);
}

Attributes Inventory::ContentIn(std::span<const std::shared_ptr<const AttributeColumn>> columns,
                                const CatalogSnapshot* snapshot, ItemIndex item) {
  Attributes attributes;
  attributes.reserve(columns.size());
  for (const auto& column : columns) {
    const std::string_view text = column->Text(item);
    if (text.empty()) continue;
    attributes.emplace_back(snapshot == nullptr ? std::string_view(column->name())
                                                : WellKnownName(*snapshot, column->name()),
                            text);
  }
  return attributes;
}

const AttributeColumn* Inventory::FindColumn(std::string_view name) const {
  const std::string_view own = snapshot_ == nullptr ? name : snapshot_->OwnName(name);
  for (const auto& column : columns_) {
    if (absl::EqualsIgnoreCase(column->name(), own)) return column.get();
  }
  return nullptr;
}

absl::StatusOr<const AttributeColumn*> Inventory::NeedColumn(std::string_view field,
                                                             std::string_view name) const {
  if (const AttributeColumn* column = FindColumn(name)) return column;
  // gRPC drops a status whose message is more than a few kilobytes.
  const std::string names =
      absl::StrJoin(NamedColumns(), ", ", [](std::string* out, const auto& named) {
        *out += named.first;
      }).substr(0, 500);
  return BadInput(field, " names ", Quoted(name), ", but the items have ",
                  names.empty() ? "no attributes; train with --items" : Printable(names));
}

std::vector<std::pair<std::string_view, const AttributeColumn*>> Inventory::NamedColumns() const {
  std::vector<std::pair<std::string_view, const AttributeColumn*>> named;
  named.reserve(columns_.size());
  for (const auto& column : columns_) named.emplace_back(column->name(), column.get());
  if (snapshot_ == nullptr) return named;
  for (const auto& [well_known, own] : snapshot_->aliases)
    named.emplace_back(well_known, FindColumn(own));
  return named;
}

}  // namespace spare
