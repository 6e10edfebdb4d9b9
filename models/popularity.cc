#include "models/popularity.h"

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
  Ranking ranking;
  for (const auto [item, weight] : weighted) {
    if (ranking.size() == k && boosts.empty()) break;
    if (mask.Allows(item)) ranking.push_back({item, Boosted({item, LogOdds(weight)}, boosts)});
  }
  KeepBest(k, ranking);
  return ranking;
}

}  // namespace spare
