#include "catalog/live_item.h"

#include <algorithm>

#include "absl/strings/match.h"

namespace spare {

void ApplyUpdate(const v1::ItemUpdate& update, absl::Time now, bool is_known, ItemState& state) {
  const int64_t time = absl::ToUnixNanos(now);
  const bool is_introduced =
      !is_known && state.attributes().empty() && !update.attributes().empty();
  if (update.has_available()) {
    state.set_available(update.available());
    state.set_available_changed_at(time);
  }
  if (is_introduced || update.available() || update.listed()) state.set_listed_at(time);
  if (update.available()) state.set_unlisted(false);
  if (update.has_listed()) state.set_unlisted(!update.listed());

  for (const auto& [name, value] : update.attributes()) {
    auto& all = *state.mutable_attributes();
    const auto same = std::ranges::find_if(
        all, [&](const auto& old) { return absl::EqualsIgnoreCase(old.name(), name); });
    ItemState::Attribute& attribute = same == all.end() ? *all.Add() : *same;
    attribute.set_name(name);
    attribute.set_value(value);
    attribute.set_changed_at(time);
  }
}

LiveItem StoredItem(const Catalog& catalog, ItemIndex item) {
  LiveItem stored = {catalog.id(item), !catalog.unavailable().Contains(item)};
  for (const auto& [name, values] : catalog.attributes()) {
    if (!values[item].empty()) stored.attributes.emplace_back(name, values[item]);
  }
  return stored;
}

LiveItem Combine(const CatalogSnapshot& snapshot, const ItemState& state) {
  const std::optional<ItemIndex> trained = snapshot.trained.Find(state.item_id());
  const std::optional<ItemIndex> listed = snapshot.listing.Find(state.item_id());
  LiveItem item = trained  ? StoredItem(snapshot.trained, *trained)
                  : listed ? StoredItem(snapshot.listing, *listed)
                           : LiveItem{state.item_id(), snapshot.listed_at == absl::InfinitePast()};
  const auto is_newer = [&](int64_t time) {
    return time != 0 && absl::FromUnixNanos(time) > snapshot.listed_at;
  };

  // An unavailable item in the listing is marked so by the item file. Any other is merely absent.
  item.available |= is_newer(listed ? state.available_changed_at() : state.listed_at());
  if (state.unlisted() || (state.has_available() && !state.available())) item.available = false;

  for (const ItemState::Attribute& live : state.attributes()) {
    const auto stored = std::ranges::find_if(item.attributes, [&](const auto& attribute) {
      return absl::EqualsIgnoreCase(attribute.first, live.name());
    });
    if (stored == item.attributes.end()) {
      item.attributes.emplace_back(live.name(), live.value());
    } else if (is_newer(live.changed_at())) {
      stored->second = live.value();
    }
  }
  std::erase_if(item.attributes, [](const auto& attribute) { return attribute.second.empty(); });
  return item;
}

}  // namespace spare
