#include "models/spare/features.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/prefetch.h"
#include "models/feature_row.h"
#include "models/spare/content_features.h"

namespace spare {
namespace {

// All are continuous in the first stage's scores, so rounding
// cannot make a ranker's score jump.
constexpr auto kNames = std::to_array<std::string_view>(
    {// From the first stage. The probability is among the best items from outside the session, and
     // "previous" is the distinct item before the last.
     "log_probability", "gap_to_best", "cosine_to_last", "cosine_to_previous", "highest_cosine",
     "mean_cosine",

     // From the session. An age is counted in events, and freshness is 1 / (1 + age).
     "in_session", "log_views", "freshness", "log_age", "log_distinct_age", "is_last",
     "is_second_last", "is_first", "decayed_views", "followed_last", "preceded_last",

     // From the graph, for the last item,
     "log_after_last", "chance_after_last", "log_before_last", "log_with_last", "link_to_last",
     "path_from_last", "link_to_previous",

     // and over the session's newest distinct items.
     "decayed_links", "decayed_paths", "decayed_chance_after", "strongest_link",
     "mean_chance_together", "log_together", "log_linked_items", "linked_share",

     // From the item: see ItemStatistics.
     "log_events", "log_sessions", "log_season_sessions", "log_recent_sessions",
     "log_latest_sessions", "return_rate", "stay_rate", "entry_rate", "first_seen", "last_seen",

     // The same for all of a session's candidates. Coherence is the last item's mean cosine to the
     // others.
     "best_logit", "log_length", "distinct_share", "last_repeats_itself", "last_is_a_return",
     "last_log_events", "last_return_rate", "last_exit_rate", "last_recent_sessions", "coherence",

     // From the events' types and times, and 0 without them: for the item, and then for the
     // session.
     "carted", "removed", "bought", "log_dwell", "log_seconds_since", "last_is_carted",
     "last_is_bought", "has_times", "log_last_gap"});

constexpr float kSourceDecay = 0.75F;  // The weight of a session item against the next newer.

// Counts are divided by an item's events plus this, so that a rare item's say little.
constexpr float kSmoothing = 5;

constexpr size_t kUntypedFeatures = std::ranges::find(kNames, "carted") - kNames.begin();

const size_t kWidth = kNames.size() + ContentFeatureNames().size();

float LogSeconds(float seconds) { return std::log1p(std::clamp(seconds, 0.0F, 3600.0F)) / 4; }

}  // namespace

class FeatureExtractor::Features : public FeatureRow<kNames> {
 public:
  Features(std::span<float> rows, size_t row) : FeatureRow(rows.subspan(row * kWidth), 0) {}
};

std::span<const std::string_view> FeatureNames() {
  static const std::vector<std::string_view> kAll = [] {
    std::vector<std::string_view> names(kNames.begin(), kNames.end());
    std::ranges::copy(ContentFeatureNames(), std::back_inserter(names));
    return names;
  }();
  return kAll;
}

std::vector<int64_t> UsableFeatures(bool has_types_or_times, bool has_content) {
  std::vector<int64_t> places;
  for (int64_t place = 0; place < kWidth; ++place) {
    if (place < kUntypedFeatures || (place < kNames.size() ? has_types_or_times : has_content))
      places.push_back(place);
  }
  return places;
}

void FeatureExtractor::DescribeItem(const ItemStatistics& statistics, Features features) {
  features["log_events"] = statistics.log_events / 2 - 1.5F;
  features["log_sessions"] = statistics.log_sessions / 2 - 1.5F;
  features["log_season_sessions"] = statistics.log_season_sessions / 2 - 1;
  features["log_recent_sessions"] = statistics.log_recent_sessions / 2 - 0.5F;
  features["log_latest_sessions"] = statistics.log_latest_sessions / 2 - 0.5F;
  features["return_rate"] = 3 * statistics.return_rate - 0.5F;
  features["stay_rate"] = 3 * statistics.stay_rate;
  features["entry_rate"] = 3 * statistics.entry_rate - 0.5F;
  features["first_seen"] = 2 * statistics.first_seen - 1.5F;
  features["last_seen"] = 2 * statistics.last_seen - 0.5F;
}

FeatureExtractor::FeatureExtractor(Session session, const ItemGraph& graph,
                                   std::span<const ItemStatistics> statistics)
    : session_(session),
      statistics_(statistics),
      distinct_(DistinctNewestFirst(session, session.size())) {
  size_t most = 0;
  for (const ItemIndex source : sources()) {
    if (source >= statistics.size()) continue;
    Prefetch(graph.links()[source]);
    Prefetch(graph.neighbours()[source]);
    most += graph.links()[source].size() + graph.neighbours()[source].size();
  }
  places_.reserve(most);
  traced_.reserve(most);
  traces_.reserve(most);
  const auto trace_of = [&](ItemIndex item) -> Trace& {
    const auto [place, is_new] = places_.try_emplace(item, traces_.size());
    if (!is_new) return traces_[place->second];
    traced_.push_back(item);
    return traces_.emplace_back();
  };

  float weight = 1;
  for (size_t age = 0; age < sources().size(); ++age, weight *= kSourceDecay) {
    const ItemIndex source = sources()[age];
    if (source >= statistics.size()) continue;
    const float per_event = 1 / (statistics[source].events + kSmoothing);
    for (const Link& link : graph.links()[source]) {
      Trace& trace = trace_of(link.item);
      if (age == 0) trace.from_last = &link;
      if (age == 1) trace.link_to_previous = link.strength;
      trace.links += weight * link.strength;
      trace.chance_after += weight * per_event * static_cast<float>(link.after);
      trace.chance_together += per_event * static_cast<float>(link.together);
      trace.strongest = std::max(trace.strongest, link.strength);
      trace.together += static_cast<float>(link.together);
      trace.linked += 1;
    }
    for (const Neighbour& neighbour : graph.neighbours()[source]) {
      Trace& trace = trace_of(neighbour.item);
      if (age == 0) trace.path_from_last = neighbour.strength;
      trace.paths += weight * neighbour.strength;
    }
  }
}

const ItemStatistics& FeatureExtractor::StatisticsOf(ItemIndex item) const {
  // A new item passes for one that was viewed twice, a little while ago.
  static constexpr ItemStatistics kNew = {.events = 2,
                                          .log_events = 1.1F,
                                          .log_sessions = 1.1F,
                                          .log_season_sessions = 1,
                                          .log_recent_sessions = 1.2F,
                                          .log_latest_sessions = 0.7F,
                                          .entry_rate = 0.1F,
                                          .exit_rate = 0.1F,
                                          .first_seen = 0.2F,
                                          .last_seen = 0.15F};
  return item < statistics_.size() ? statistics_[item] : kNew;
}

std::span<const ItemIndex> FeatureExtractor::sources() const {
  return distinct().first(std::min(distinct_.size(), kGraphSources));
}

Ranking FeatureExtractor::ReachedBesides(std::span<const ItemIndex> items) const {
  Ranking reached(traces_.size());
  for (size_t i = 0; i < traces_.size(); ++i) {
    reached[i] = {traced_[i], traces_[i].paths + traces_[i].links + traces_[i].chance_after};
  }
  for (const ItemIndex item : items) {
    if (const auto place = places_.find(item); place != places_.end())
      reached[place->second].item = -1;
  }
  std::erase_if(reached, [](const ScoredItem& scored) { return scored.item < 0; });
  return reached;
}

void FeatureExtractor::Describe(std::span<const ItemIndex> items,
                                std::span<const float> session_vector,
                                std::span<const ScoredItem> best, const AllVectors& vectors,
                                std::vector<float>& features) const {
  for (const ItemIndex item : items) Prefetch(std::span(&StatisticsOf(item), 1));
  const float best_logit = best.empty() ? 0 : best.front().score;
  float mass = best.empty() ? 1 : 0;
  for (const ScoredItem& scored : best) mass += std::exp(scored.score - best_logit);
  const float log_mass = std::log(mass);
  std::vector<float> logits(items.size());
  vectors.DotProducts(session_vector, items, logits);

  std::vector<float> context(kWidth);
  DescribeContext({context, 0});
  Features(context, 0)["best_logit"] = best_logit / 3 - 2.5F;
  for (size_t i = 0; i < items.size(); ++i)
    features.insert(features.end(), context.begin(), context.end());
  const std::span<float> rows = std::span(features).last(items.size() * kWidth);
  for (size_t i = 0; i < items.size(); ++i) {
    const Features row(rows, i);
    row["gap_to_best"] = (logits[i] - best_logit) / 2 + 1;
    row["log_probability"] = (logits[i] - best_logit - log_mass) / 2 + 2.5F;
    DescribeItem(StatisticsOf(items[i]), row);
    if (std::ranges::find(distinct_, items[i]) != distinct_.end()) DescribeViews(items[i], row);
    if (const auto place = places_.find(items[i]); place != places_.end())
      DescribeTrace(traces_[place->second], row);
  }
  DescribeCosines(items, vectors, rows);
}

void FeatureExtractor::DescribeEvents(ShopperEvents events, std::span<const ItemIndex> items,
                                      std::span<float> rows) {
  const auto is_plain = [](const ShopperEvent& event) {
    return event.type == EventType::kView && event.age < 0;
  };
  if (std::ranges::all_of(events, is_plain)) return;
  const ShopperEvent& last = events.back();
  const bool has_gap = last.age >= 0 && events.size() > 1;
  const float log_gap = has_gap ? LogSeconds(events[events.size() - 2].age - last.age) : 0;
  for (size_t i = 0; i < items.size(); ++i) {
    const Features features(rows, i);
    features["last_is_carted"] = Flag(last.type == EventType::kAddToCart);
    features["last_is_bought"] = Flag(last.type >= EventType::kCheckout);
    features["has_times"] = Flag(last.age >= 0);
    features["log_last_gap"] = log_gap;
    if (features["in_session"] == 0) continue;
    float dwell = 0;
    for (size_t e = 0; e < events.size(); ++e) {
      const auto& [item, type, quantity, age] = events[e];
      if (item != items[i]) continue;
      if (type == EventType::kAddToCart || type == EventType::kCheckout) features["carted"] = 1;
      if (type == EventType::kRemoveFromCart) features["removed"] = 1;
      if (type == EventType::kPurchase) features["bought"] = 1;
      if (age < 0) continue;
      features["log_seconds_since"] = LogSeconds(age - last.age);
      if (e + 1 < events.size()) dwell += std::min(age - events[e + 1].age, 300.0F);
    }
    features["log_dwell"] = LogSeconds(dwell);
  }
}

void FeatureExtractor::DescribeContext(Features features) const {
  const size_t length = session_.size();
  const ItemStatistics& last = StatisticsOf(session_.back());
  features["log_length"] = LogCount(length) * 2 - 1.5F;
  features["distinct_share"] =
      3 * static_cast<float>(distinct_.size()) / static_cast<float>(length) - 2.5F;
  features["last_repeats_itself"] = Flag(length > 1 && session_[length - 2] == session_.back());
  features["last_is_a_return"] = Flag(std::ranges::count(session_, session_.back()) > 1);
  features["last_log_events"] = last.log_events / 2 - 1.5F;
  features["last_return_rate"] = 3 * last.return_rate - 0.5F;
  features["last_exit_rate"] = 3 * last.exit_rate - 0.5F;
  features["last_recent_sessions"] = last.log_recent_sessions / 2 - 0.5F;
}

void FeatureExtractor::DescribeViews(ItemIndex item, Features features) const {
  constexpr float kViewDecay = 0.8F;
  const size_t length = session_.size();
  size_t views = 0;
  size_t age = 0;
  size_t followed = 0;
  size_t preceded = 0;
  for (size_t i = 0; i < length; ++i) {
    features["decayed_views"] = kViewDecay * features["decayed_views"] + Flag(session_[i] == item);
    if (session_[i] != item) continue;
    ++views;
    age = length - 1 - i;
    followed += i > 0 && session_[i - 1] == session_.back() ? 1 : 0;
    preceded += i + 1 < length && session_[i + 1] == session_.back() ? 1 : 0;
  }
  features["in_session"] = 1;
  features["log_views"] = 2 * LogCount(views - 1);
  features["freshness"] = 1 / static_cast<float>(1 + age);
  features["log_age"] = LogCount(age);
  features["log_distinct_age"] = LogCount(std::ranges::find(distinct_, item) - distinct_.begin());
  features["is_last"] = Flag(age == 0);
  features["is_second_last"] = Flag(length > 1 && session_[length - 2] == item);
  features["is_first"] = Flag(session_.front() == item);
  features["followed_last"] = 2 * LogCount(followed);
  features["preceded_last"] = 2 * LogCount(preceded);
}

void FeatureExtractor::DescribeTrace(const Trace& trace, Features features) const {
  if (const Link* link = trace.from_last) {
    const float last_events = StatisticsOf(session_.back()).events + kSmoothing;
    features["log_after_last"] = LogCount(link->after);
    features["chance_after_last"] = Spread(static_cast<float>(link->after) / last_events);
    features["log_before_last"] = LogCount(link->before);
    features["log_with_last"] = LogCount(link->together);
    features["link_to_last"] = Spread(link->strength);
  }
  const auto count = static_cast<float>(sources().size());
  features["path_from_last"] = Spread(trace.path_from_last);
  features["link_to_previous"] = Spread(trace.link_to_previous);
  features["decayed_links"] = Spread(trace.links);
  features["decayed_paths"] = Spread(trace.paths);
  features["decayed_chance_after"] = Spread(trace.chance_after);
  features["strongest_link"] = Spread(trace.strongest);
  features["mean_chance_together"] = Spread(trace.chance_together / count);
  features["log_together"] = LogCount(trace.together);
  features["log_linked_items"] = 2 * LogCount(trace.linked);
  features["linked_share"] = trace.linked / count;
}

void FeatureExtractor::DescribeCosines(std::span<const ItemIndex> items, const AllVectors& vectors,
                                       std::span<float> rows) const {
  const auto from = sources();
  const float share = 2 / static_cast<float>(from.size());
  std::vector<float> cosines(std::max(items.size(), from.size()));
  vectors.DotProducts(vectors[from.front()], from, cosines);
  float coherence = 0;
  for (size_t age = 1; age < from.size(); ++age) coherence += share * cosines[age];

  for (size_t age = 0; age < from.size(); ++age) {
    vectors.DotProducts(vectors[from[age]], items, cosines);
    for (size_t i = 0; i < items.size(); ++i) {
      const Features features(rows, i);
      if (age == 0) features["cosine_to_last"] = 2 * cosines[i] - 1;
      if (age == 1) features["cosine_to_previous"] = 2 * cosines[i];
      features["coherence"] = coherence;
      if (items[i] == from[age]) continue;
      features["highest_cosine"] = std::max(features["highest_cosine"], 2 * cosines[i]);
      features["mean_cosine"] += share * cosines[i];
    }
  }
}

}  // namespace spare
