#pragma once

#include <span>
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

}  // namespace spare
