#include "recommend/live_trends.h"

#include <algorithm>
#include <cmath>

#include "models/trending.h"

namespace spare {
namespace {

constexpr absl::Duration kHalfLife = absl::Hours(6);
constexpr size_t kRememberedPairs = 400'000;
constexpr size_t kLeadingItems = 20'000;

// A replica sees a part of the traffic for a part of the time, so its counts cannot be added to the
// whole log's as they are. The log's best item counts as at most this many sessions of the
// replica's.
constexpr float kSessionsOfTrainedBest = 20;

double Decay(absl::Duration age) { return std::exp2(-absl::FDivDuration(age, kHalfLife)); }

}  // namespace

void TrendCounter::Count(std::string_view session, std::string_view product, EventType type,
                         absl::Duration age) {
  if (type == EventType::kRemoveFromCart) return;
  const uint64_t pair = absl::HashOf(session, product);
  const std::scoped_lock lock(mutex_);
  if (counted_.size() >= kRememberedPairs) counted_earlier_ = std::exchange(counted_, {});
  const auto [entry, is_new] = counted_.try_emplace(pair);
  if (is_new && counted_earlier_.contains(pair)) entry->second = counted_earlier_[pair];
  const int gain = TrendWeight(type) - entry->second;
  if (gain <= 0) return;
  entry->second += gain;
  weights_[product] += gain * Decay(std::max(age, absl::ZeroDuration()));
}

Trends TrendCounter::Advance(absl::Duration elapsed) {
  const double decay = Decay(elapsed);
  const double one_session = TrendWeight(EventType::kPurchase);
  Trends trends;
  {
    const std::scoped_lock lock(mutex_);
    for (auto& [product, weight] : weights_) {
      weight *= decay;
      if (weight > one_session) trends.emplace_back(product, weight - one_session);
    }
    absl::erase_if(weights_, [](const auto& entry) { return entry.second < 0.5; });
  }
  if (trends.size() > kLeadingItems) {
    std::ranges::nth_element(trends, trends.begin() + kLeadingItems, std::greater(),
                             &Trends::value_type::second);
    trends.resize(kLeadingItems);
  }
  return trends;
}

Ranking CombineTrends(const Trends& trends, const Ranking& trained, const Inventory& inventory) {
  if (trends.empty()) return {};
  const float scale = std::max(
      trained.front().score / (kSessionsOfTrainedBest * TrendWeight(EventType::kView)), 1.0F);
  absl::flat_hash_map<ItemIndex, float> weights(trends.size());
  for (const auto& [id, weight] : trends) {
    if (const std::optional<ItemIndex> item = inventory.Find(id))
      weights[inventory.variants().Representative(*item)] += scale * weight;
  }
  // Each of the others weighs no more than the last of these.
  const auto leading = std::span(trained).first(std::min(trained.size(), kLeadingItems));
  Ranking ranking;
  for (const auto [item, weight] : leading) {
    if (const auto live = weights.extract(item)) ranking.push_back({item, weight + live.mapped()});
  }
  const float rest = leading.size() < trained.size() ? leading.back().score : 0;
  for (const auto [item, weight] : weights) ranking.push_back({item, weight + rest});
  KeepBest(ranking.size(), ranking);
  return ranking;
}

}  // namespace spare
