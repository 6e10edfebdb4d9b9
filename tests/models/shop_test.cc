#include <map>

#include "models/shop/ease.h"
#include "models/shop/features.h"
#include "models/shop/tables.h"
#include "tests/support/support.h"

namespace spare {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using enum EventType;

constexpr float kDay = 86400;

Sessions Orders(const std::vector<std::vector<ItemIndex>>& orders) {
  Sessions sessions;
  for (const auto& order : orders) sessions.Add({order, std::vector(order.size(), kPurchase)});
  return sessions;
}

TEST(Cart, IsWhatWasAddedAndNotRemovedOrBought) {
  const auto cart = [](const std::vector<ShopperEvent>& events) { return CartOf(events); };
  EXPECT_THAT(cart({{3, kAddToCart}, {2}, {1, kCheckout}, {4, kWishlist}}), ElementsAre(1, 3));
  EXPECT_THAT(cart({{1, kAddToCart, 2}, {1, kRemoveFromCart, 1}}), ElementsAre(1));
  EXPECT_THAT(cart({{1, kAddToCart, 2}, {1, kRemoveFromCart}}), IsEmpty());
  EXPECT_THAT(cart({{1, kRemoveFromCart, 5}, {1, kAddToCart}}), ElementsAre(1));
  EXPECT_THAT(cart({{1, kAddToCart}, {2, kAddToCart}, {1, kPurchase}}), ElementsAre(2));

  const auto subject = [](const std::vector<ShopperEvent>& events) { return SubjectOf(events); };
  EXPECT_THAT(subject({{1, kAddToCart}, {2}}), ElementsAre(1));
  EXPECT_THAT(subject({{5}, {2, kPurchase}, {1, kPurchase}}), ElementsAre(1, 2));
  EXPECT_THAT(subject({{2, kPurchase}, {1}, {3}}), ElementsAre(3));
}

TEST(Shopper, AnExampleSeesNoRemovalFromItsFuture) {
  const std::vector<ItemIndex> items = {7, 8, 9};
  const std::vector<EventType> types = {kAddToCart, kView, kView};
  const std::vector<EventDetails> details = {{.removed_after = 2}, {}, {}};
  const auto cart_after = [&](size_t end) {
    std::vector<ShopperEvent> events;
    AppendEvents({items, types, {}, 0, details}, 0, end, 0, events);
    return CartOf(events);
  };
  EXPECT_THAT(cart_after(2), ElementsAre(7));
  EXPECT_THAT(cart_after(3), IsEmpty());
}

// For two items, the weight of a for b is G[a][b] / (G[a][a] + regularisation).
TEST(Ease, MatchesItsClosedForm) {
  const Sessions sets = Orders({{0, 1}, {0, 1}, {0}, {2}});
  const Rows<ScoredItem> weights = FitEase(
      History(sets), {.items = 2, .weights = 5, .regularisation = 3, .recency = 0, .threads = 1});
  const float both = 2 / std::sqrt(2.0F);
  ASSERT_EQ(weights[0].size(), 1);
  EXPECT_NEAR(weights[0][0].score, both / (both + 1 + 3), 1e-3);
  EXPECT_NEAR(weights[1][0].score, both / (both + 3), 1e-3);
  EXPECT_THAT(weights[2], IsEmpty());
}

TEST(ShopTables, CountEachOrderThatHoldsBothItemsOnce) {
  for (int seed = 0; seed < 5; ++seed) {
    std::mt19937 random(seed);
    std::vector<std::vector<ItemIndex>> orders(60);

    for (auto& order : orders) {
      order.resize(1 + random() % 50);
      for (ItemIndex& item : order) item = static_cast<ItemIndex>(random() % 40);
    }
    const Sessions sessions = Orders(orders);
    const ShopTables tables = CountShop(OrderLog(sessions), 50, {}, 40, 1 + seed % 2);
    ASSERT_GT(tables.bought.graph.links().values().size(), 1000);
    for (ItemIndex item = 0; item < 40; ++item) {
      for (const Link& link : tables.bought.graph.links()[item]) {
        EXPECT_EQ(link.together,
                  std::ranges::count_if(std::span(orders).first(50), [&](const auto& order) {
                    return std::ranges::count(order, item) > 0 &&
                           std::ranges::count(order, link.item) > 0;
                  }));
      }
    }
  }
}

TEST(OrderLog, AHistoryHoldsOnlyTheSameUsersEarlierSessions) {
  Sessions sessions;
  for (ItemIndex s = 0; s < 5; ++s) {
    const std::vector<ItemIndex> items = {2 * s, 2 * s + 1};
    const std::vector<int64_t> times(2, int64_t{s} * 1'000'000'000);
    sessions.Add({items, std::vector(2, kPurchase), times, s == 1 || s == 3 ? 0U : 7U});
  }
  const OrderLog log(sessions, OrderKind::kPurchases);
  std::mt19937 random(1);
  EXPECT_FALSE(log.Example(ShopTask::kNextOrder, 0, random));
  EXPECT_FALSE(log.Example(ShopTask::kNextOrder, 3, random));
  const ShopExample example = log.Example(ShopTask::kNextOrder, 4, random).value_or(ShopExample());
  EXPECT_THAT(example.targets, ElementsAre(8, 9));
  std::vector<std::pair<ItemIndex, float>> seen;
  seen.reserve(example.shopper.history.size());
  for (const ShopperEvent& event : example.shopper.history)
    seen.emplace_back(event.item, event.age);
  EXPECT_EQ(seen, (std::vector<std::pair<ItemIndex, float>>{{0, 4}, {1, 4}, {4, 2}, {5, 2}}));
}

// Item 1 is in the orders of 30 and 10 days ago, and not in that of 5 days ago.
TEST(ShopFeatures, OfAHistoryWorkedOutByHand) {
  const Shopper shopper = {.history = {{1, kPurchase, 0, 30 * kDay},
                                       {2, kPurchase, 0, 30 * kDay - 60},
                                       {1, kPurchase, 0, 10 * kDay},
                                       {1, kPurchase, 0, 10 * kDay},
                                       {3, kPurchase, 0, 5 * kDay}}};
  const ShopTables none;
  std::vector<float> row;
  ShopFeatures(none, Objective::kBuyAgain, shopper).Describe(std::vector{1}, row);
  const std::map<std::string_view, double> expected = {
      {"ordered_before", 1},
      {"log_orders", std::log(2)},
      {"order_share", 2 * std::sqrt(2.0 / 4)},
      {"recent_order_share", 2 * std::sqrt(0.96 / 2.96)},
      {"usual_order_share", 2 * std::sqrt(1.71 / 3.71)},
      {"log_orders_since", std::log(2) / 2},
      {"log_days_since", std::log(11) / 3},
      {"log_overdue", std::log(11.0 / 21) / 3},
      {"log_history_orders", std::log(4) / 2},
      {"log_days_since_order", std::log(6) / 3},
      {"in_session", 0}};
  for (const auto& [name, value] : expected) {
    const size_t place = std::ranges::find(ShopFeatureNames(), name) - ShopFeatureNames().begin();
    EXPECT_NEAR(row.at(place), value, 1e-3) << name;
  }
}

}  // namespace
}  // namespace spare
