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

Rows<ScoredItem> TermLifts(const Sessions& orders, const ContentTable& content) {
  if (content.empty()) return {};
  struct Counts {
    double lines = 0;
    double own_pairs = 0;  // Sum over its items of their lines squared.
    double pairs = 0;
    size_t last_order = SIZE_MAX;
    double in_order = 0;
  };
  std::vector<Counts> terms(content.vocabulary.hashes.size());
  const auto for_each_term = [&](ItemIndex item, const auto& visit) {
    for (const auto row : {content.items.words[item], content.items.values[item]}) {
      for (const ScoredItem& term : row) visit(term.item);
    }
  };
  std::vector<double> item_lines(content.items.size());
  double lines = 0;
  double pairs = 0;
  for (size_t o = 0; o < orders.size(); ++o) {
    const auto size = static_cast<double>(orders[o].size());
    if (size < 2) continue;
    const double weight = 1 / (size - 1);  // So that an order counts by its lines, not its pairs.
    lines += size;
    pairs += size / 2;
    for (const ItemIndex item : orders[o]) {
      ++item_lines[item];
      for_each_term(item, [&](int32_t term) {
        Counts& counts = terms[term];
        if (std::exchange(counts.last_order, o) != o) counts.in_order = 0;
        ++counts.lines;
        counts.own_pairs += 2 * item_lines[item] - 1;
        counts.pairs += weight * counts.in_order++;
      });
    }
  }
  Rows<ScoredItem> lifts;
  Ranking row;
  for (ItemIndex item = 0; item < content.items.size(); ++item) {
    row.clear();
    for_each_term(item, [&](int32_t term) {
      const Counts& counts = terms[term];
      const double by_chance =
          pairs * (counts.lines * counts.lines - counts.own_pairs) / std::max(lines * lines, 1.0);
      row.push_back({term, static_cast<float>(std::log((counts.pairs + 0.5) / (by_chance + 0.5)))});
    });
    lifts.Add(row);
  }
  return lifts;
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

ShopTables CountShop(const OrderLog& log, size_t sessions, const ContentTable& content,
                     size_t items, int threads) {
  const History history(log.sessions(), sessions);
  ShopTables tables = {.order_kind = log.kind(),
                       .has_only_orders = log.has_only_orders(),
                       .items = std::vector<OrderStatistics>(items)};
  CountOrders(log, history, tables.items);
  for (size_t item = 0; item < content.items.size(); ++item)
    tables.items[item].category = content.items.facts[item].category + 1;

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
  tables.term_lifts = TermLifts(orders, content);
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
