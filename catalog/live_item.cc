#include "catalog/live_item.h"

#include <algorithm>

#include "absl/container/inlined_vector.h"
#include "absl/strings/match.h"
#include "core/timestamps.h"
#include "data/formats/values.h"

namespace spare {
namespace {

void CombineAttributes(const Catalog& trained, std::optional<ItemIndex> learned,
                       const CatalogSnapshot* snapshot, std::optional<ItemIndex> row,
                       const ItemState& state, Attributes& attributes) {
  absl::InlinedVector<int64_t, 32> times;
  for (size_t place = 0; row && place < snapshot->items.attributes().size(); ++place) {
    const auto& [name, values] = snapshot->items.attributes()[place];
    if (values[*row].empty() && state.attributes().empty()) continue;
    attributes.emplace_back(name, values[*row]);
    times.push_back(snapshot->StatedAt(*row, CatalogSnapshot::kFirstAttribute + place));
  }
  const auto place_of = [&](std::string_view given) {
    const std::string_view name = snapshot == nullptr ? given : snapshot->OwnName(given);
    const size_t place = std::ranges::find_if(attributes,
                                              [&](const auto& each) {
                                                return absl::EqualsIgnoreCase(each.first, name);
                                              }) -
                         attributes.begin();
    if (place == attributes.size()) attributes.emplace_back(name, "");
    times.resize(attributes.size());
    return place;
  };
  for (const auto& [name, values] : trained.attributes()) {
    if (!learned || values[*learned].empty()) continue;
    std::string_view& text = attributes[place_of(name)].second;
    if (text.empty()) text = values[*learned];
  }
  for (const ItemState::Attribute& live : state.attributes()) {
    const size_t place = place_of(live.name());
    if (live.changed_at() < times[place]) continue;
    attributes[place].second = live.value();
    times[place] = live.changed_at();
  }
}

}  // namespace

void ApplyUpdate(const v1::ItemUpdate& update, absl::Time now, bool is_known, ItemState& state) {
  const bool is_dated = update.has_snapshot_time();
  const int64_t time = absl::ToUnixNanos(
      is_dated ? std::clamp(ToTime(update.snapshot_time()), absl::FromUnixNanos(1), now) : now);
  // An update that is made now always holds, even if a clock has stepped back.
  const auto holds_over = [&](int64_t changed_at) { return !is_dated || time >= changed_at; };
  if (update.deleted()) {
    state = ItemState();
    state.set_item_id(update.item_id());
    state.set_deleted_at(absl::ToUnixNanos(now));
  }
  const bool is_introduced = !is_known && state.attributes().empty() && state.listed_at() == 0 &&
                             !state.unlisted() &&
                             (!update.attributes().empty() || !update.parent_id().empty());
  if ((is_introduced || update.available() || update.has_listed()) &&
      holds_over(state.listed_at())) {
    state.set_listed_at(time);
    state.set_unlisted(update.has_listed() && !update.listed());
    state.set_listed_by_snapshot(is_dated);
  }
  if (update.has_available() && holds_over(state.available_changed_at())) {
    state.set_available(update.available());
    state.set_available_changed_at(time);
    state.set_available_by_snapshot(is_dated);
  }
  if (update.has_parent_id() && holds_over(state.parent_changed_at())) {
    state.set_parent_id(update.parent_id());
    state.set_parent_changed_at(time);
  }
  for (const auto& [name, value] : update.attributes()) {
    auto& all = *state.mutable_attributes();
    const auto same = std::ranges::find_if(
        all, [&](const auto& old) { return absl::EqualsIgnoreCase(old.name(), name); });
    ItemState::Attribute& attribute = same == all.end() ? *all.Add() : *same;
    if (!holds_over(attribute.changed_at())) continue;
    attribute.set_name(name);
    attribute.set_value(PlainValue(FormOf(name), value));
    attribute.set_changed_at(time);
  }
}

LiveItem Combine(std::string_view id, const Catalog& trained, const CatalogSnapshot* snapshot,
                 const ItemState& state) {
  const std::optional<ItemIndex> learned = trained.Find(id);
  const std::optional<ItemIndex> row =
      snapshot == nullptr ? std::nullopt : snapshot->items.Find(id);
  LiveItem item = {.id = id, .exists = learned || row || !IsBlank(state)};
  const auto stated_at = [&](CatalogSnapshot::Fact fact) {
    return row ? snapshot->StatedAt(*row, fact) : 0;
  };

  // The newer statement wins, except that no snapshot undoes a live sell-out or unlisting.
  item.is_listed =
      snapshot == nullptr ? learned && !trained.unavailable().Contains(*learned) : row.has_value();
  const int64_t listed_at =
      row || snapshot == nullptr ? stated_at(CatalogSnapshot::kListed) : snapshot->oldest();
  if (state.listed_at() > listed_at || (state.unlisted() && !state.listed_by_snapshot())) {
    item.is_listed = !state.unlisted();
    item.is_withdrawn = state.unlisted();
  }
  bool in_stock = !row || !snapshot->items.unavailable().Contains(*row);
  if (state.has_available() && (state.available_changed_at() > stated_at(CatalogSnapshot::kStock) ||
                                (!state.available() && !state.available_by_snapshot())))
    in_stock = state.available();
  item.is_withdrawn |= !in_stock;

  const bool has_parent = row && snapshot->ParentOf(*row) != kNoParent;
  if (has_parent) item.parent = snapshot->items.id(snapshot->ParentOf(*row));
  if (state.parent_changed_at() > (has_parent ? listed_at : 0)) item.parent = state.parent_id();
  CombineAttributes(trained, learned, snapshot, row, state, item.attributes);
  return item;
}

}  // namespace spare
