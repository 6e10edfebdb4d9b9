#include "models/shop/tables.h"

#include <algorithm>
#include <cmath>

#include "absl/container/flat_hash_map.h"
#include "models/shop/ease.h"
#include "models/trending.h"

namespace spare {
namespace {

constexpr size_t kLargestSet = 2000;  // Of a larger order, only items this near each other pair up.

// Each item's share of some sets, in which older sets count for less.
class DecayedShares {
 public:
  DecayedShares(size_t items, float half_life) : counts_(items), half_life_(half_life) {}

  void Add(Session set, float days) {
    const double weight = std::exp2(-static_cast<double>(days) / half_life_);
    total_ += weight;
    for (const ItemIndex item : set) counts_[item] += weight;
  }

  // Where there are few sets, it leans on a longer-term share.
  float LogShare(ItemIndex item, float log_prior) const {
    constexpr double kPriorSets = 20;
    return static_cast<float>(
        std::log((counts_[item] + kPriorSets * std::exp(log_prior) + 0.1) / (total_ + kPriorSets)));
  }

 private:
  std::vector<double> counts_;
  double total_ = 0;
  float half_life_;
};

Sessions DistinctItems(const History& history) {
  Rows<ItemIndex> sets;
  for (size_t s = 0; s < history.size(); ++s) sets.Add(DistinctNewestFirst(history[s], 200));
  return Sessions(std::move(sets));
}

void CountOrders(const OrderLog& log, const History& history, std::span<OrderStatistics> items) {
  std::vector<DecayedShares> shares;
  for (const float half_life : {1e9F, 60.0F, 10.0F, 2.0F})
    shares.emplace_back(items.size(), half_life);
  absl::flat_hash_map<std::pair<UserHash, ItemIndex>, int> purchases;
  std::vector<std::array<float, 2>> customers(
      items.size());  // Of one purchase or more, and of two.
  for (OrderStatistics& item : items) item.log_days_unsold = std::log1p(365.0F);
  for (size_t s = 0; s < history.size(); ++s) {
    const Session order = log.order(s);
    if (order.empty()) continue;
    const float days = AgeInDays(history, s);
    const float log_days = std::log1p(std::min(days, 365.0F));
    const float log_size = std::log(static_cast<float>(order.size()));
    const UserHash user = history.view(s).user;
    for (DecayedShares& share : shares) share.Add(order, days);
    for (const ItemIndex item : order) {
      if (items[item].orders++ == 0) items[item].log_days_known = log_days;
      items[item].log_days_unsold = log_days;
      items[item].log_order_size += log_size;
      if (const int earlier = user == 0 ? 2 : purchases[{user, item}]++; earlier < 2)
        ++customers[item][earlier];
    }
  }
  for (ItemIndex index = 0; OrderStatistics& item : items) {
    item.log_share = shares[0].LogShare(index, -20);
    item.log_season_share = shares[1].LogShare(index, item.log_share);
    item.log_recent_share = shares[2].LogShare(index, item.log_season_share);
    item.log_latest_share = shares[3].LogShare(index, item.log_recent_share);
    item.reorder_rate = customers[index][1] / (customers[index][0] + 5);
    item.log_order_size = (item.log_order_size + 1) / (item.orders + 1);
    ++index;
  }
}

void CountViews(const Sessions& sets, const History& history, std::span<OrderStatistics> items) {
  DecayedShares season(items.size(), 30);
  DecayedShares latest(items.size(), 3);
  for (size_t s = 0; s < sets.size(); ++s) {
    for (DecayedShares* shares : {&season, &latest}) shares->Add(sets[s], AgeInDays(history, s));
    for (const ItemIndex item : sets[s]) ++items[item].sessions;
  }
  for (ItemIndex index = 0; OrderStatistics& item : items) {
    item.log_season_views = season.LogShare(index, -20);
    item.log_latest_views = latest.LogShare(index++, item.log_season_views);
  }
}

void NumberCategories(const Catalog& catalog, std::span<OrderStatistics> items) {
  for (const std::string_view name : kCategoryNames) {
    const Catalog::Attribute* attribute = catalog.FindAttribute(name);
    if (attribute == nullptr) continue;
    absl::flat_hash_map<std::string_view, int32_t> numbers = {{"", 0}};
    for (size_t item = 0; item < items.size(); ++item)
      items[item].category =
          numbers.try_emplace(attribute->values[item], numbers.size()).first->second;
    return;
  }
}

// EASE gets as many items as keep its cost a small part of the training's.
Rows<ScoredItem> WeightsOf(const History& sets, size_t log_events, float recency, int threads) {
  const auto affordable = static_cast<size_t>(std::cbrt(2e5 * static_cast<double>(log_events)));
  return FitEase(sets, {.items = std::clamp<size_t>(affordable, 1000, 8000),
                        .weights = 300,
                        .regularisation = 100,
                        .recency = recency,
                        .threads = threads});
}

}  // namespace

ShopTables CountShop(const OrderLog& log, size_t sessions, const Catalog& catalog, int threads) {
  const History history(log.sessions(), sessions);
  ShopTables tables = {.order_kind = log.kind(),
                       .has_only_orders = log.has_only_orders(),
                       .items = std::vector<OrderStatistics>(catalog.size())};
  CountOrders(log, history, tables.items);
  NumberCategories(catalog, tables.items);

  // Without times, it is less certain that the sessions are oldest first.
  const float recency = log.sessions().has_times() ? 2 : 0.5F;
  const Sessions orders = log.OrdersBefore(sessions);
  const LinkOptions in_order = {.window = kLargestSet,
                                .size_power = 0.5F,
                                .recency = recency,
                                .max_links = 150,
                                .threads = threads};
  tables.bought = {ItemGraph::Build(History(orders), in_order, 16),
                   WeightsOf(History(orders), history.events().size(), recency, threads)};
  if (!log.has_only_orders()) {
    const Sessions sets = DistinctItems(history);
    CountViews(sets, history, tables.items);
    const LinkOptions in_session = {.window = 8,
                                    .distance_power = 0.5F,
                                    .recency = recency,
                                    .max_links = 32,
                                    .threads = threads};
    tables.viewed = {ItemGraph::Build(history, in_session, 0),
                     WeightsOf(History(sets), history.events().size() / 4, recency, threads)};
  }

  for (ItemIndex item = 0; const OrderStatistics& statistics : tables.items) {
    if (statistics.orders > 0)
      tables.best_sellers.push_back({item, std::exp(statistics.log_recent_share)});
    ++item;
  }
  KeepBest(tables.best_sellers.size(), tables.best_sellers);
  return tables;
}

}  // namespace spare
