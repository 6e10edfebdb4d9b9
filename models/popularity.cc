#include "models/popularity.h"

#include <algorithm>
#include <cmath>

namespace spare {

std::vector<float> Popularity(const History& history, float recency) {
  std::vector<double> sums(history.items());
  std::vector<size_t> counted_in(history.items(), history.size());
  for (size_t s = 0; s < history.size(); ++s) {
    const double weight = std::exp(-static_cast<double>(recency) * SessionAge(history, s));
    for (const ItemIndex item : history[s]) {
      if (std::exchange(counted_in[item], s) != s) sums[item] += weight;
    }
  }
  return {sums.begin(), sums.end()};
}

Ranking RankByPopularity(const History& history, float recency) {
  Ranking ranking;
  for (ItemIndex item = 0; const float popularity : Popularity(history, recency)) {
    ranking.push_back({item++, popularity});
  }
  KeepBest(ranking.size(), ranking);
  return ranking;
}

Ranking BestAllowed(std::span<const ScoredItem> weighted, size_t k, const ItemMask& mask,
                    std::span<const Boost> boosts) {
  float most_boost = 1e-3F;  // With room for rounding.
  for (const Boost& boost : boosts) most_boost += std::max(boost.amount, 0.0F);
  Ranking ranking;
  float cut = -HUGE_VALF;  // At least k items reach it.
  for (const auto [item, weight] : weighted) {
    if (ranking.size() == k && (boosts.empty() || k == 0)) break;
    if (!mask.Allows(item)) continue;
    if (LogOdds(weight) + most_boost < cut) break;
    ranking.push_back({item, Boosted({item, LogOdds(weight)}, boosts)});
    if (ranking.size() == 2 * k) {
      KeepBest(k, ranking);
      cut = ranking.back().score;
    }
  }
  KeepBest(k, ranking);
  return ranking;
}

}  // namespace spare
