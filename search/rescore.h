#pragma once

#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "search/kernels.h"
#include "search/scorer.h"

namespace spare {

// Adds `rows` of the vectors to `best`, scored in float, and keeps the best k. The vectors are
// those of the items from `first` on.
inline void Rescore(const ScoreQuery& query, const ItemVectors& vectors, ItemIndex first,
                    std::span<const ItemIndex> rows, Ranking& best) {
  if (rows.empty()) return;
  std::vector<float> scores(rows.size());
  kernels::DotProducts(query.vector, vectors, rows, scores);
  best.reserve(best.size() + rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    const ItemIndex item = first + rows[i];
    best.push_back({item, Boosted({item, scores[i]}, query.boosts)});
  }
  kernels::SortBest(query.k, best);
}

// Rescores every row whose bound could put it into `best`: first those with about the `k`
// highest bounds, until `best` has k items, and then any others whose bound reaches its last score.
// `rescore(low, high)` takes the rows with bounds from `low` to below `high` into `best`.
void RescoreBest(std::span<const float> bounds, size_t k, const Ranking& best,
                 const auto& rescore) {
  constexpr float kLowest = std::numeric_limits<float>::lowest();
  float cut = std::numeric_limits<float>::infinity();
  for (size_t wanted = k; best.size() < k && cut > kLowest; wanted *= 2) {
    const float lower = std::max(kernels::ValueReachedBy(wanted, bounds), kLowest);
    if (lower < cut) rescore(lower, std::exchange(cut, lower));
  }
  if (best.size() == k && best.back().score < cut) rescore(best.back().score, cut);
}

}  // namespace spare
