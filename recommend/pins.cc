#include "recommend/pins.h"

#include <algorithm>

#include "core/timestamps.h"
#include "recommend/placements.h"

namespace spare {

std::vector<Pin> PinsOf(const Request& request, const Inventory& inventory, const Rules& rules,
                        std::span<const ItemIndex> listed) {
  std::vector<Pin> pins;
  if (request.arm == nullptr) return pins;
  const Variants& variants = inventory.variants();
  for (const v1::Pin& pin : request.arm->message.pins()) {
    if ((pin.has_from() && request.time < ToTime(pin.from())) ||
        (pin.has_until() && request.time >= ToTime(pin.until())))
      continue;
    std::optional<ItemIndex> item = inventory.Find(pin.item_id());
    if (!item) continue;
    const ItemIndex product = variants.Representative(*item);
    if (!rules.mask.Allows(product)) continue;
    if (request.task == Request::Task::kRank) {
      const auto found = std::ranges::find_if(
          listed, [&](ItemIndex each) { return each == item || variants.ParentOf(each) == item; });
      item = found == listed.end() ? std::nullopt : std::optional(*found);
    } else if (variants.ParentOf(*item) == kNoParent) {
      item = rules.sets->choice.Shown(product);
    } else if (!rules.sets->choice.Allows(*item)) {
      continue;
    }
    const auto is_same = [&](const Pin& other) {
      return variants.Representative(other.item) == product;
    };
    if (item && std::ranges::none_of(pins, is_same))
      pins.push_back({*item, static_cast<size_t>(pin.position() - 1)});
  }
  std::ranges::stable_sort(pins, {}, &Pin::place);
  return pins;
}

void PlacePins(std::span<const Pin> pins, const Request& request, const Variants& variants,
               Result& result) {
  const auto for_each_column = [&](const auto& visit) {
    visit(result.items);
    visit(result.sources);
    if (request.explain) visit(result.reasons);
  };
  const bool is_list = request.task == Request::Task::kRank;
  const float lowest = result.items.empty() ? 0 : result.items.back().score;
  // A reply has one item of a product, but a list keeps all of its own.
  const auto key = [&](ItemIndex item) { return is_list ? item : variants.ProductOf(item); };
  for (size_t i = result.items.size(); i-- > 0;) {
    if (std::ranges::any_of(pins,
                            [&](Pin pin) { return key(pin.item) == key(result.items[i].item); }))
      for_each_column([&](auto& column) { column.erase(column.begin() + i); });
  }
  size_t free = 0;
  for (const Pin& pin : pins) {
    const size_t place = std::min(std::max(pin.place, free), result.items.size());
    const float score = place < result.items.size() ? result.items[place].score : lowest;
    result.items.insert(result.items.begin() + place, {pin.item, score});
    result.sources.insert(result.sources.begin() + place, v1::SOURCE_PINNED);
    if (request.explain) result.reasons.insert(result.reasons.begin() + place, {v1::REASON_PINNED});
    free = place + 1;
  }
  if (!is_list && result.items.size() > request.k)
    for_each_column([&](auto& column) { column.erase(column.begin() + request.k, column.end()); });
}

}  // namespace spare
