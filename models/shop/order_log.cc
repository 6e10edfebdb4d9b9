#include "models/shop/order_log.h"

#include <algorithm>
#include <ranges>

#include "absl/container/flat_hash_map.h"

namespace spare {
namespace {

constexpr size_t kLeastOrders = 10;
constexpr size_t kLargestCart = 50;  // That is asked about. Larger orders are wholesalers'.
constexpr size_t kLongestStart = 200;

int64_t TimeOf(const SessionView& session, size_t event) {
  return session.times.empty() ? 0 : session.times[event];
}

void MakeDistinct(std::vector<ItemIndex>& items) {
  std::ranges::sort(items);
  items.erase(std::ranges::unique(items).begin(), items.end());
}

}  // namespace

// A shop that logs only a few of its purchases learns more from its carts.
OrderKind OrderLog::KindOf(const Sessions& sessions) {
  size_t buying = 0;
  size_t carting = 0;
  for (size_t s = 0; s < sessions.size(); ++s) {
    const std::span<const EventType> types = sessions.view(s).types;
    buying += std::ranges::count(types, EventType::kPurchase) > 0 ? 1 : 0;
    carting += std::ranges::count(types, EventType::kAddToCart) > 0 ? 1 : 0;
  }
  if (buying >= kLeastOrders && (buying >= 100 || 10 * buying >= carting))
    return OrderKind::kPurchases;
  return carting >= kLeastOrders ? OrderKind::kCarts : OrderKind::kSessions;
}

OrderLog::OrderLog(const Sessions& sessions, OrderKind kind)
    : sessions_(sessions),
      kind_(kind),
      has_only_orders_(std::ranges::count(sessions.types(), EventType::kPurchase) ==
                       std::ssize(sessions.events())) {
  absl::flat_hash_map<UserHash, uint32_t> latest;
  std::vector<ItemIndex> order;
  for (uint32_t s = 0; s < sessions.size(); ++s) {
    const SessionView session = sessions.view(s);
    order.clear();
    for (size_t i = 0; i < session.items.size(); ++i) {
      if (IsOrdered(session, i)) order.push_back(session.items[i]);
    }
    MakeDistinct(order);
    orders_.Add(order);
    if (!order.empty()) ordering_.push_back(s);
    previous_.push_back(
        session.user == 0
            ? kFirstVisit
            : std::exchange(latest.try_emplace(session.user, kFirstVisit).first->second, s));
  }
}

bool OrderLog::IsOrdered(const SessionView& session, size_t event) const {
  if (kind_ == OrderKind::kSessions) return true;
  if (session.types.empty()) return false;
  const EventType type = session.types[event];
  return type == EventType::kPurchase ||
         (kind_ == OrderKind::kCarts &&
          (type == EventType::kAddToCart || type == EventType::kCheckout));
}

Sessions OrderLog::OrdersBefore(size_t sessions) const {
  Rows<ItemIndex> orders;
  for (size_t s = 0; s < sessions; ++s) {
    if (!order(s).empty()) orders.Add(order(s));
  }
  return Sessions(std::move(orders));
}

std::vector<ShopperEvent> OrderLog::HistoryOf(size_t session, int64_t now) const {
  std::vector<std::pair<uint32_t, size_t>> parts;  // Sessions, and the first event to take of each.
  size_t room = kMaxHistoryEvents;
  for (uint32_t s = previous_[session]; s != kFirstVisit && room > 0; s = previous_[s]) {
    const size_t taken = std::min(room, sessions_[s].size());
    parts.emplace_back(s, sessions_[s].size() - taken);
    room -= taken;
  }
  std::vector<ShopperEvent> history;
  history.reserve(kMaxHistoryEvents - room);
  for (const auto& [s, first] : std::views::reverse(parts))
    AppendEvents(sessions_.view(s), first, sessions_[s].size(), now, history);
  return history;
}

void OrderLog::AskFromStart(bool only_new, size_t session, std::mt19937& random,
                            ShopExample& example) const {
  const SessionView view = sessions_.view(session);
  size_t browsed = 0;
  while (browsed < view.items.size() && !IsOrdered(view, browsed) &&
         (view.types.empty() || view.types[browsed] != EventType::kCheckout))
    ++browsed;
  if (browsed == 0) return;
  const size_t end = 1 + random() % browsed;
  example.time = TimeOf(view, end - 1);
  AppendEvents(view, end - std::min(end, kLongestStart), end, example.time,
               example.shopper.session);
  std::ranges::copy_if(order(session), std::back_inserter(example.targets), [&](ItemIndex item) {
    return !only_new || std::ranges::count(view.items.first(end), item) == 0;
  });
}

void OrderLog::AskFromOrder(ShopTask task, size_t session, std::mt19937& random,
                            ShopExample& example) const {
  std::vector<ItemIndex> items(order(session).begin(), order(session).end());
  if (items.size() < 2 || items.size() > kLargestCart) return;
  std::ranges::shuffle(items, random);
  const size_t given = task == ShopTask::kCart      ? items.size() - 1
                       : task == ShopTask::kOneItem ? 1
                                                    : 1 + random() % (items.size() - 1);
  const float age = sessions_.has_times() ? 0 : ShopperEvent::kNoTime;
  for (const ItemIndex item : std::span(items).first(given))
    example.shopper.session.push_back({item, EventType::kAddToCart, 0, age});
  example.targets.assign(items.begin() + given, items.end());
}

void OrderLog::AskFromView(size_t session, std::mt19937& random, ShopExample& example) const {
  const SessionView view = sessions_.view(session);
  const auto is_view = [&](size_t i) {
    return view.types.empty() || view.types[i] == EventType::kView;
  };
  std::vector<size_t> moves;
  for (size_t i = 1; i < view.items.size(); ++i) {
    if (is_view(i - 1) && is_view(i) && view.items[i] != view.items[i - 1]) moves.push_back(i);
  }
  if (moves.empty()) return;
  const size_t move = moves[random() % moves.size()];
  example.shopper.session = {{view.items[move - 1]}};
  example.targets = {view.items[move]};
}

std::optional<ShopExample> OrderLog::Example(ShopTask task, size_t session,
                                             std::mt19937& random) const {
  const SessionView view = sessions_.view(session);
  ShopExample example = {.time = TimeOf(view, 0)};
  if (task == ShopTask::kPurchase || task == ShopTask::kNewPurchase) {
    AskFromStart(task == ShopTask::kNewPurchase, session, random, example);
  } else if (task == ShopTask::kCompared) {
    AskFromView(session, random, example);
  } else if (task == ShopTask::kTrending) {
    example.targets.assign(view.items.begin(), view.items.end());
  } else if (task != ShopTask::kNextOrder) {
    AskFromOrder(task, session, random, example);
  } else if (previous_[session] != kFirstVisit) {
    example.targets.assign(order(session).begin(), order(session).end());
  }
  if (example.targets.empty()) return std::nullopt;
  MakeDistinct(example.targets);
  if (task != ShopTask::kCompared && task != ShopTask::kTrending)
    example.shopper.history = HistoryOf(session, example.time);
  return example;
}

}  // namespace spare
