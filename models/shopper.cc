#include "models/shopper.h"

#include <algorithm>
#include <map>
#include <ranges>

namespace spare {

std::vector<ItemIndex> CartOf(ShopperEvents session) {
  std::map<ItemIndex, float> quantities;
  for (const auto& [item, type, quantity, age] : session) {
    if (type == EventType::kAddToCart) quantities[item] += quantity > 0 ? quantity : 1;
    if (type == EventType::kCheckout) quantities.try_emplace(item, quantity > 0 ? quantity : 1);
    const bool is_gone =
        type == EventType::kPurchase || (type == EventType::kRemoveFromCart &&
                                         (quantity == 0 || (quantities[item] -= quantity) <= 0));
    if (is_gone) quantities.erase(item);
  }
  const auto items = std::views::keys(quantities);
  return {items.begin(), items.end()};
}

std::vector<ItemIndex> SubjectOf(ShopperEvents session) {
  std::vector<ItemIndex> items = CartOf(session);
  if (!items.empty() || session.empty()) return items;
  for (const ShopperEvent& event : std::views::reverse(session)) {
    if (event.type != EventType::kPurchase) break;
    items.push_back(event.item);
  }
  if (items.empty()) return {session.back().item};
  std::ranges::sort(items);
  items.erase(std::ranges::unique(items).begin(), items.end());
  return items;
}

void AppendEvents(const SessionView& session, size_t begin, size_t end, int64_t now,
                  std::vector<ShopperEvent>& events) {
  std::multimap<size_t, ItemIndex> removals;  // By the event that they follow.
  for (size_t i = begin; i < end; ++i) {
    ShopperEvent event = {session.items[i]};
    if (!session.types.empty()) event.type = session.types[i];
    if (!session.times.empty()) {
      const double nanoseconds = static_cast<double>(now) - static_cast<double>(session.times[i]);
      event.age = static_cast<float>(std::max(nanoseconds / 1e9, 0.0));
    }
    if (!session.details.empty()) {
      const EventDetails& details = session.details[i];
      event.quantity = details.quantity;
      if (details.removed_after > 0) removals.emplace(i + details.removed_after - 1, event.item);
    }
    events.push_back(event);
    // One that follows the last of only some events had not yet happened.
    if (i + 1 == end && end < session.items.size()) return;
    for (; !removals.empty() && removals.begin()->first <= i; removals.erase(removals.begin()))
      events.push_back({removals.begin()->second, EventType::kRemoveFromCart, 0, event.age});
  }
}

void ForgetTimes(std::span<ShopperEvent> events) {
  for (ShopperEvent& event : events) event.age = ShopperEvent::kNoTime;
}

void ForgetTypes(std::vector<ShopperEvent>& events) {
  std::erase_if(events, [](const auto& event) { return event.type == EventType::kRemoveFromCart; });
  for (ShopperEvent& event : events) event.type = EventType::kView;
}

}  // namespace spare
