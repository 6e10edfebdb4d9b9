#include "core/catalog_snapshot.h"

#include <algorithm>

#include "absl/strings/match.h"

namespace spare {

int64_t CatalogSnapshot::StatedAt(ItemIndex row, size_t fact) const {
  if (fact == kStock && !in_stock.Contains(row) && !items.unavailable().Contains(row)) return 0;
  const uint32_t source = sources.empty() ? 1 : sources[fact * items.size() + row];
  return source == 0 ? 0 : files[source - 1].saved_at;
}

int64_t CatalogSnapshot::oldest() const {
  return std::ranges::min(files, {}, &File::saved_at).saved_at;
}

int64_t CatalogSnapshot::newest() const {
  return std::ranges::max(files, {}, &File::saved_at).saved_at;
}

std::string_view CatalogSnapshot::ProductOf(std::string_view id) const {
  const std::optional<ItemIndex> row = parents.empty() ? std::nullopt : items.Find(id);
  return row && parents[*row] != kNoParent ? items.id(parents[*row]) : id;
}

std::string_view CatalogSnapshot::OwnName(std::string_view attribute) const {
  for (const auto& [well_known, own] : aliases) {
    if (absl::EqualsIgnoreCase(well_known, attribute)) return own;
  }
  return attribute;
}

ItemSet CatalogSnapshot::Available() const {
  ItemSet available;
  for (ItemIndex row = 0; row < items.size(); ++row) {
    if (!items.unavailable().Contains(row)) available.Add(row);
  }
  for (const ItemIndex parent : parents) {
    if (parent != kNoParent) available.Remove(parent);
  }
  for (ItemIndex row = 0; row < parents.size(); ++row) {
    if (parents[row] == kNoParent || !available.Contains(row)) continue;
    items.unavailable().Contains(parents[row]) ? available.Remove(row)
                                               : available.Add(parents[row]);
  }
  return available;
}

void CatalogSnapshot::Describe(Catalog& catalog) const {
  const ItemSet available = Available();
  std::vector<std::optional<ItemIndex>> rows;
  ItemSet unavailable;
  for (ItemIndex item = 0; item < catalog.size(); ++item) {
    const std::optional<ItemIndex> row = rows.emplace_back(items.Find(catalog.id(item)));
    if (!row || !available.Contains(*row)) unavailable.Add(item);
  }
  catalog.SetUnavailable(std::move(unavailable));

  for (const auto& [own_name, values] : items.attributes()) {
    Catalog::Attribute merged = {own_name, std::vector<std::string>(catalog.size())};
    for (const Catalog::Attribute& old : catalog.attributes()) {
      if (absl::EqualsIgnoreCase(OwnName(old.name), own_name)) merged = old;
    }
    for (ItemIndex item = 0; item < catalog.size(); ++item) {
      const std::optional<ItemIndex> row = rows[item];
      if (row && !values[*row].empty()) merged.values[item] = values[*row];
    }
    catalog.AddAttribute(std::move(merged));
  }
}

}  // namespace spare
