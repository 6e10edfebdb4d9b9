#include "models/shop/features.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "models/feature_row.h"
#include "models/popularity.h"
#include "search/kernels.h"

namespace spare {
namespace {

constexpr auto kNames = std::to_array<std::string_view>(
    {// From the item: see OrderStatistics.
     "log_share", "log_season_share", "log_recent_share", "log_latest_share", "log_season_views",
     "log_latest_views", "log_conversion", "reorder_rate", "log_order_size", "log_days_known",
     "log_days_unsold",

     // From the subject, through what is bought together. A relative value is a share of the best
     // item's.
     "bought_links", "bought_relative_links", "bought_strongest", "bought_chance",
     "bought_best_chance", "bought_lift", "bought_linked_share", "bought_paths", "bought_weights",
     "bought_relative_weights", "bought_summed_weights",

     // The same, through what is viewed together.
     "viewed_links", "viewed_relative_links", "viewed_strongest", "viewed_chance", "viewed_in_turn",
     "viewed_weights", "viewed_relative_weights",

     // From what the shopper usually buys, and from categories.
     "habit_weights", "habit_relative_weights", "subject_category", "habit_category",

     // From the terms that it shares with the subject: see ShopTables::term_lifts.
     "lowest_term_lift", "highest_term_lift", "summed_term_lifts",

     // From the session.
     "in_session", "log_views", "freshness", "log_dwell", "in_cart", "carted", "removed", "wished",
     "bought",

     // From the history: see Profile.
     "ordered_before", "log_orders", "order_share", "recent_order_share", "usual_order_share",
     "season_order_share", "log_orders_since", "log_days_since", "log_overdue", "with_subject",
     "earlier_views", "earlier_carts",

     // The same for all of a shopper's candidates.
     "log_subject_size", "log_subject_share", "log_events", "log_cart_size", "log_history_orders",
     "log_history_order_size", "log_days_since_order", "has_order_times",
     "subject_ordered_before"});

// Counts are divided by an item's own count plus this, so that a rare item's say little.
constexpr float kSmoothing = 5;

constexpr size_t kReached = 100;
constexpr size_t kOwnItems = 120;
constexpr size_t kBestSellers = 30;

std::span<const ScoredItem> TermsOf(const ShopTables& tables, ItemIndex item) {
  return item < tables.term_lifts.size() ? tables.term_lifts[item] : std::span<const ScoredItem>();
}

float ScaledShare(float log_share) { return (log_share + 6) / 2; }
float SignedRoot(float value) { return std::copysign(std::sqrt(std::abs(value)), value); }
float LogDays(float days) { return days < 0 ? 0 : std::log1p(std::min(days, 400.0F)) / 3; }

}  // namespace

class ShopFeatures::Row : public FeatureRow<kNames> {
  using FeatureRow::FeatureRow;
};

// Weighted sums, over the subject, of what one relation says about one item.
struct ShopFeatures::Reach {
  float links = 0;
  float strongest = 0;
  float chance = 0;  // Of the item, given one of the subject's.
  float best_chance = 0;
  float in_turn = 0;  // The same, of being straight before or after it.
  float linked = 0;
  float paths = 0;
  float weights = 0;
};

struct ShopFeatures::Trace {
  ItemIndex item;
  float habit_weights = 0;
  Reach bought;
  Reach viewed;
};

struct ShopFeatures::Scratch {
  std::vector<int32_t> places;  // By item: its place in `traces` plus 1, or 0.
  std::vector<Trace> traces;
  std::vector<float> term_weights;  // By term: the weight of the subject's items that have it.
  Trace best;  // The highest links and weights of any item outside the subject.
};

std::span<const std::string_view> ShopFeatureNames() { return kNames; }

std::vector<float> PriorWeights(Objective objective) {
  std::map<std::string_view, float> prior = {{"log_recent_share", 0.6F},
                                             {"log_season_views", 0.2F},
                                             {"bought_links", 1.5F},
                                             {"bought_chance", 1},
                                             {"bought_relative_weights", 1.5F},
                                             {"viewed_links", 1},
                                             {"viewed_relative_weights", 1},
                                             {"habit_relative_weights", 0.5F},
                                             {"ordered_before", 0.5F},
                                             {"usual_order_share", 1.5F},
                                             {"earlier_views", 1},
                                             {"earlier_carts", 2},
                                             {"in_session", 4},
                                             {"log_views", 0.5F},
                                             {"freshness", 1},
                                             {"in_cart", 3},
                                             {"removed", -4},
                                             {"wished", 1},
                                             {"bought", -12}};
  if (objective == Objective::kBoughtTogether) prior["lowest_term_lift"] = 1.5F;
  if (objective == Objective::kBuyAgain) prior["ordered_before"] = prior["usual_order_share"] = 2;
  std::vector<float> weights;
  weights.reserve(kNames.size());
  for (const std::string_view name : kNames) weights.push_back(prior[name]);
  return weights;
}

ShopFeatures::Scratch& ShopFeatures::OwnScratch() {
  thread_local Scratch scratch;
  return scratch;
}

ShopFeatures::ShopFeatures(const ShopTables& tables, Objective objective, const Shopper& shopper)
    : tables_(tables),
      objective_(objective),
      profile_(objective, shopper, tables),
      scratch_(OwnScratch()) {
  scratch_.places.resize(std::max(scratch_.places.size(), tables.items.size()));
  Follow(tables.bought, &OrderStatistics::orders, &Trace::bought);
  Follow(tables.viewed, &OrderStatistics::sessions, &Trace::viewed);
  for (const auto [source, weight] : profile_.habits) {
    categories_[StatisticsOf(source).category].second += weight;
    if (source >= tables.bought.weights.size()) continue;
    for (const auto [item, score] : tables.bought.weights[source])
      TraceOf(item).habit_weights += weight * score;
  }
  for (const auto [source, weight] : profile_.subject) {
    categories_[StatisticsOf(source).category].first += weight;
    if (objective == Objective::kBoughtTogether && source < tables.items.size())
      TraceOf(source) = {source};
  }
  categories_.erase(0);
  for (const auto [source, weight] : profile_.subject) {
    for (const auto [term, lift] : TermsOf(tables, source)) {
      if (term >= scratch_.term_weights.size()) scratch_.term_weights.resize(term + 1);
      scratch_.term_weights[term] += weight;
    }
  }

  constexpr float kLeast = 1e-4F;
  constexpr Reach kNone = {.links = kLeast, .chance = kLeast, .weights = kLeast};
  Trace& best = scratch_.best = {0, kLeast, kNone, kNone};
  for (const Trace& trace : scratch_.traces) {
    best.habit_weights = std::max(best.habit_weights, trace.habit_weights);
    for (Reach Trace::* const reach : {&Trace::bought, &Trace::viewed}) {
      for (float Reach::* const sum : {&Reach::links, &Reach::chance, &Reach::weights})
        best.*reach.*sum = std::max(best.*reach.*sum, trace.*reach.*sum);
    }
  }
}

ShopFeatures::~ShopFeatures() {
  for (const Trace& trace : scratch_.traces) scratch_.places[trace.item] = 0;
  scratch_.traces.clear();
  for (const ScoredItem& source : profile_.subject) {
    for (const ScoredItem& term : TermsOf(tables_, source.item))
      scratch_.term_weights[term.item] = 0;
  }
}

ShopFeatures::Trace& ShopFeatures::TraceOf(ItemIndex item) {
  int32_t& place = scratch_.places[item];
  if (place == 0) {
    scratch_.traces.push_back({item});
    place = static_cast<int32_t>(scratch_.traces.size());
  }
  return scratch_.traces[place - 1];
}

void ShopFeatures::Follow(const Relation& relation, float OrderStatistics::* count,
                          Reach Trace::* reach) {
  for (const auto [source, weight] : profile_.subject) {
    if (source >= relation.graph.items()) continue;
    const float per_set = 1 / (tables_.items[source].*count + kSmoothing);
    for (const Link& link : relation.graph.links()[source]) {
      Reach& sums = TraceOf(link.item).*reach;
      const auto together = static_cast<float>(link.together);
      const float strength = link.strength * together / (together + 2);  // One pair may be chance.
      sums.links += weight * strength;
      sums.strongest = std::max(sums.strongest, strength);
      sums.chance += weight * per_set * together;
      sums.best_chance = std::max(sums.best_chance, per_set * together);
      sums.in_turn += weight * per_set * static_cast<float>(link.after + link.before);
      sums.linked += weight;
    }
    for (const Neighbour& neighbour : relation.graph.neighbours()[source])
      (TraceOf(neighbour.item).*reach).paths += weight * neighbour.strength;
    if (source >= relation.weights.size()) continue;
    for (const auto [item, score] : relation.weights[source])
      (TraceOf(item).*reach).weights += weight * score;
  }
}

const OrderStatistics& ShopFeatures::StatisticsOf(ItemIndex item) const {
  constexpr float kRare = -9;
  static constexpr OrderStatistics kNew = {0,     0,     kRare, kRare, kRare, kRare,
                                           kRare, kRare, 0,     1,     0,     3};
  return item < tables_.items.size() ? tables_.items[item] : kNew;
}

std::vector<ItemIndex> ShopFeatures::Candidates(const Query& query) const {
  std::vector<ItemIndex> items;
  Ranking source;
  const auto offer = [&](ItemIndex item, float weight) {
    if (weight <= 0 || !query.mask.Allows(item)) return;
    source.push_back(
        {item, query.boosts.empty() ? weight : Boosted({item, LogOdds(weight)}, query.boosts)});
  };
  const auto take = [&](size_t count) {
    kernels::SortBest(count, source);
    for (const ScoredItem& scored : source) items.push_back(scored.item);
    source.clear();
  };

  const bool is_reorder = objective_ == Objective::kBuyAgain;
  for (const Profile::Item& own : profile_.items) {
    const bool is_reached = own.item < tables_.items.size() && scratch_.places[own.item] != 0;
    const float links =
        is_reached ? scratch_.traces[scratch_.places[own.item] - 1].bought.links : 0;
    offer(own.item, Flag(own.events_since >= 0) * 2 + profile_.Habit(own) + own.with_subject +
                        links / scratch_.best.bought.links / 2);
  }
  take(is_reorder ? kOwnItems * 3 / 2 : kOwnItems);

  const Trace& best = scratch_.best;
  const auto pull = [](const Reach& own, const Reach& most) {
    return own.links / most.links + own.chance / most.chance / 2 + own.weights / most.weights;
  };
  for (const Trace& trace : scratch_.traces) {
    offer(trace.item, pull(trace.bought, best.bought) + pull(trace.viewed, best.viewed) / 2 +
                          trace.habit_weights / best.habit_weights / 4);
  }
  take(is_reorder ? kReached / 2 : kReached);

  source = BestAllowed(tables_.best_sellers, kBestSellers, query.mask, query.boosts);
  take(kBestSellers);
  std::ranges::sort(items);
  items.erase(std::ranges::unique(items).begin(), items.end());
  return items;
}

void ShopFeatures::Describe(std::span<const ItemIndex> items, std::vector<float>& features) const {
  std::array<float, kNames.size()> shared{};
  DescribeShopper({shared, 0});
  for (const ItemIndex item : items) {
    features.insert(features.end(), shared.begin(), shared.end());
    const Row row = {std::span(features).last(kNames.size()), 0};
    const OrderStatistics& statistics = StatisticsOf(item);
    DescribeItem(statistics, row);
    DescribeTerms(item, row);
    if (item < tables_.items.size() && scratch_.places[item] != 0)
      DescribeTrace(scratch_.traces[scratch_.places[item] - 1], statistics, row);
    if (const Profile::Item* own = profile_.Find(item)) DescribeOwn(*own, row);
  }
}

void ShopFeatures::DescribeShopper(Row row) const {
  for (const auto [item, weight] : profile_.subject) {
    row["log_subject_share"] += weight * ScaledShare(StatisticsOf(item).log_season_share);
    const Profile::Item* own = profile_.Find(item);
    row["subject_ordered_before"] += weight * Flag(own != nullptr && own->orders > 0);
  }
  row["log_subject_size"] = LogCount(profile_.subject.size());
  row["log_events"] = LogCount(profile_.events);
  row["log_cart_size"] = LogCount(profile_.cart_size);
  row["log_history_orders"] = LogCount(profile_.orders);
  row["log_history_order_size"] =
      LogCount(profile_.ordered_items / std::max<size_t>(profile_.orders, 1));
  row["log_days_since_order"] = LogDays(profile_.days_since_order);
  row["has_order_times"] = Flag(profile_.days_since_order >= 0);
}

void ShopFeatures::DescribeItem(const OrderStatistics& item, Row row) const {
  row["log_share"] = ScaledShare(item.log_share);
  row["log_season_share"] = ScaledShare(item.log_season_share);
  row["log_recent_share"] = ScaledShare(item.log_recent_share);
  row["log_latest_share"] = ScaledShare(item.log_latest_share);
  if (!tables_.has_only_orders) {
    row["log_season_views"] = ScaledShare(item.log_season_views);
    row["log_latest_views"] = ScaledShare(item.log_latest_views);
    row["log_conversion"] = (item.log_season_share - item.log_season_views) / 2;
  }
  row["reorder_rate"] = 3 * item.reorder_rate;
  row["log_order_size"] = item.log_order_size / 2 - 1;
  row["log_days_known"] = item.log_days_known / 3 - 1;
  row["log_days_unsold"] = item.log_days_unsold / 3;
  if (const auto category = categories_.find(item.category); category != categories_.end()) {
    row["subject_category"] = std::sqrt(category->second.first);
    row["habit_category"] = std::sqrt(category->second.second);
  }
}

void ShopFeatures::DescribeTrace(const Trace& trace, const OrderStatistics& item, Row row) const {
  const Trace& best = scratch_.best;
  const auto& [index, habit_weights, bought, viewed] = trace;
  const auto size = static_cast<float>(profile_.subject.size());
  const auto relative = [](float value, float most) {
    return SignedRoot(std::max(value / most, -1.0F));
  };
  row["bought_links"] = 2 * Spread(bought.links);
  row["bought_relative_links"] = relative(bought.links, best.bought.links);
  row["bought_strongest"] = 2 * Spread(bought.strongest);
  row["bought_chance"] = Spread(bought.chance);
  row["bought_best_chance"] = Spread(bought.best_chance);
  if (bought.chance > 0)
    row["bought_lift"] = std::log1p(bought.chance / std::exp(item.log_share)) / 3;
  row["bought_linked_share"] = std::sqrt(bought.linked);
  row["bought_paths"] = 2 * Spread(bought.paths);
  row["bought_weights"] = 5 * SignedRoot(bought.weights);
  row["bought_relative_weights"] = relative(bought.weights, best.bought.weights);
  row["bought_summed_weights"] = 3 * SignedRoot(bought.weights * size);
  row["viewed_links"] = 2 * Spread(viewed.links);
  row["viewed_relative_links"] = relative(viewed.links, best.viewed.links);
  row["viewed_strongest"] = 2 * Spread(viewed.strongest);
  row["viewed_chance"] = Spread(viewed.chance);
  row["viewed_in_turn"] = 2 * Spread(viewed.in_turn);
  row["viewed_weights"] = 5 * SignedRoot(viewed.weights);
  row["viewed_relative_weights"] = relative(viewed.weights, best.viewed.weights);
  row["habit_weights"] = 5 * SignedRoot(habit_weights);
  row["habit_relative_weights"] = relative(habit_weights, best.habit_weights);
}

void ShopFeatures::DescribeTerms(ItemIndex item, Row row) const {
  if (std::ranges::count(profile_.subject, item, &ScoredItem::item) > 0) return;
  float sum = 0;
  for (const auto [term, lift] : TermsOf(tables_, item)) {
    const float weight = term < scratch_.term_weights.size() ? scratch_.term_weights[term] : 0;
    if (weight == 0) continue;
    row["lowest_term_lift"] = std::min(row["lowest_term_lift"], lift);
    row["highest_term_lift"] = std::max(row["highest_term_lift"], lift / 2);
    sum += weight * lift;
  }
  row["summed_term_lifts"] = SignedRoot(sum) / 2;
}

void ShopFeatures::DescribeOwn(const Profile::Item& own, Row row) const {
  if (own.events_since >= 0) {
    row["in_session"] = 1;
    row["log_views"] = 2 * LogCount(own.views);
    row["freshness"] = 1 / std::sqrt(static_cast<float>(1 + own.events_since));
    row["log_dwell"] = std::log1p(own.dwell) / 4;
    row["in_cart"] = Flag(own.in_cart);
    row["carted"] = Flag(own.carted);
    row["removed"] = Flag(own.removed);
    row["wished"] = Flag(own.wished);
    row["bought"] = Flag(own.bought && !own.in_cart);
  }
  if (own.earlier_views > 0) row["earlier_views"] = std::log1p(2 * own.earlier_views);
  if (own.earlier_carts > 0) row["earlier_carts"] = std::log1p(2 * own.earlier_carts);
  if (own.orders == 0) return;
  const auto share = [](float part, float whole) { return 2 * std::sqrt(part / (whole + 1)); };
  row["ordered_before"] = 1;
  row["log_orders"] = 2 * LogCount(own.orders - 1);
  row["order_share"] = share(static_cast<float>(own.orders), static_cast<float>(profile_.orders));
  row["recent_order_share"] = share(own.recent_orders, profile_.recent_orders);
  row["usual_order_share"] = share(own.usual_orders, profile_.usual_orders);
  row["season_order_share"] = share(own.season_orders, profile_.season_orders);
  row["log_orders_since"] = LogCount(own.orders_since);
  row["log_days_since"] = LogDays(own.days_since);
  row["with_subject"] = 2 * Spread(own.with_subject);
  if (own.orders > 1 && own.days_since >= 0) {
    const float interval =
        (own.days_since_first - own.days_since) / static_cast<float>(own.orders - 1);
    row["log_overdue"] = LogDays(own.days_since) - LogDays(interval);
  }
}

}  // namespace spare
