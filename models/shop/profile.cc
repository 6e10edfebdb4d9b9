#include "models/shop/profile.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace spare {
namespace {

constexpr size_t kMaxSessionEvents = 200;
constexpr size_t kMaxCart = 64;
constexpr size_t kMaxViewed = 16;
constexpr size_t kMaxHabits = 12;
constexpr float kDay = 86400;
constexpr float kOrderGap = 1800;  // Purchases further apart, in seconds, are in different orders.
constexpr float kLongestDwell = 300;

void KeepHeaviest(size_t count, Ranking& weighted) {
  KeepBest(count, weighted);
  float sum = 0;
  for (const ScoredItem& each : weighted) sum += each.score;
  for (ScoredItem& each : weighted) each.score /= sum;
}

}  // namespace

Profile::Profile(Objective objective, const Shopper& shopper, const ShopTables& tables) {
  const ShopperEvents session = shopper.session;
  if (objective == Objective::kBoughtTogether) {
    // Nothing else of the session is read, so that the order of a cart cannot matter.
    for (const ItemIndex item : SubjectOf(session)) subject.push_back({item, 1});
    cart_size = subject.size();
    KeepHeaviest(kMaxCart, subject);
  } else if (objective == Objective::kPurchase) {
    ReadSession(session);
    for (const Item& item : items) {
      const float freshness = 1 / (1 + static_cast<float>(item.events_since) / 4);
      subject.push_back({item.item, freshness + (item.in_cart || item.bought ? 1.0F : 0)});
    }
    KeepHeaviest(kMaxViewed, subject);
  }
  const ShopperEvents history = shopper.history;
  ReadHistory(history.last(std::min(history.size(), kMaxHistoryEvents)), tables);
  for (const Item& item : items) {
    if (const float habit = Habit(item); habit > 0) habits.push_back({item.item, habit});
  }
  KeepHeaviest(objective == Objective::kBuyAgain ? 3 * kMaxHabits : kMaxHabits, habits);
}

Profile::Item& Profile::Of(ItemIndex item) {
  const auto [place, is_new] = places.try_emplace(item, items.size());
  return is_new ? items.emplace_back(item) : items[place->second];
}

void Profile::ReadSession(ShopperEvents session) {
  const std::vector<ItemIndex> cart = CartOf(session);
  cart_size = cart.size();
  session = session.last(std::min(session.size(), kMaxSessionEvents));
  events = session.size();
  for (size_t i = 0; i < session.size(); ++i) {
    const ShopperEvent& event = session[i];
    Item& item = Of(event.item);
    item.events_since = static_cast<int>(session.size() - 1 - i);
    item.views += event.type == EventType::kView ? 1 : 0;
    item.carted |= event.type == EventType::kAddToCart;
    item.removed |= event.type == EventType::kRemoveFromCart;
    item.wished |= event.type == EventType::kWishlist;
    item.bought |= event.type == EventType::kPurchase;
    if (i + 1 < session.size() && session[i + 1].age >= 0)
      item.dwell += std::clamp(event.age - session[i + 1].age, 0.0F, kLongestDwell);
  }
  for (const ItemIndex index : cart) {
    Item& item = Of(index);
    item.in_cart = true;
    item.removed = false;
    if (item.events_since < 0) item.events_since = static_cast<int>(events);
  }
}

// From the newest event back. Without times, an order ends where an item comes again.
void Profile::ReadHistory(ShopperEvents history, const ShopTables& tables) {
  const bool has_purchases =
      std::ranges::count(history, EventType::kPurchase, &ShopperEvent::type) > 0;
  const auto is_ordered = [&](EventType type) {
    if (tables.order_kind == OrderKind::kCarts && type == EventType::kAddToCart) return true;
    // A caller may send a customer's purchases as ids alone.
    return type ==
           (has_purchases || !tables.has_only_orders ? EventType::kPurchase : EventType::kView);
  };
  places.reserve(places.size() + std::min<size_t>(history.size(), 512));
  std::vector<uint32_t> order;
  std::vector<size_t> in_order;  // By place: the number, from 1, of the last order that it was in.
  float order_age = 0;
  float last_age = 0;
  float weight = 1;
  for (const ShopperEvent& event : std::views::reverse(history)) {
    if (event.type == EventType::kRemoveFromCart) continue;
    Item& item = Of(event.item);
    if (!is_ordered(event.type)) {
      weight = event.age < 0 ? weight * 0.98F : 1 / (1 + event.age / (7 * kDay));
      if (item.orders == 0)
        (event.type == EventType::kView ? item.earlier_views : item.earlier_carts) += weight;
      continue;
    }
    const size_t place = &item - items.data();
    in_order.resize(items.size());
    const bool is_repeat = in_order[place] == orders + 1;
    if (!order.empty() && (event.age < 0 ? is_repeat : event.age - last_age > kOrderGap)) {
      AddOrder(order, order_age);
      order.clear();
    }
    if (order.empty()) order_age = event.age;
    last_age = event.age;
    if (std::exchange(in_order[place], orders + 1) != orders + 1) order.push_back(place);
  }
  if (!order.empty()) AddOrder(order, order_age);
}

void Profile::AddOrder(std::span<const uint32_t> order, float age) {
  const float days = age < 0 ? -1 : age / kDay;
  if (orders == 0) days_since_order = days;
  const float recent = std::pow(0.6F, static_cast<float>(std::min<size_t>(orders, 100)));
  const float usual = std::pow(0.9F, static_cast<float>(std::min<size_t>(orders, 400)));
  const float season =
      age < 0 ? 0 : std::exp2(-std::clamp((days - days_since_order) / 45, 0.0F, 60.0F));
  float shared = 0;
  for (const ScoredItem& each : subject) {
    const Item* item = Find(each.item);
    if (item != nullptr && std::ranges::count(order, item - items.data()) > 0) shared += each.score;
  }
  const float likeness = shared * shared / std::sqrt(static_cast<float>(order.size()));
  for (const uint32_t place : order) {
    Item& item = items[place];
    if (item.orders++ == 0) std::tie(item.orders_since, item.days_since) = std::pair(orders, days);
    item.days_since_first = days;
    item.recent_orders += recent;
    item.usual_orders += usual;
    item.season_orders += season;
    item.with_subject += likeness;
  }
  ++orders;
  ordered_items += order.size();
  recent_orders += recent;
  usual_orders += usual;
  season_orders += season;
}

float Profile::Habit(const Item& item) const {
  const float browsed =
      0.02F * std::sqrt(item.earlier_views) + 0.1F * std::sqrt(item.earlier_carts);
  return browsed + item.usual_orders / (usual_orders + 1);
}

}  // namespace spare
