#pragma once

#include <span>
#include <vector>

#include "core/rows.h"
#include "search/quantised_table.h"
#include "search/scorer.h"

namespace spare {

// The int8 table in the order of an index's clusters, so that a scan can take any few of them.
class ClusterTable {
 public:
  // `vectors` must outlive it.
  ClusterTable(const ItemVectors& vectors, const Rows<ItemIndex>& members);

  // Each query's exact top k among the members of its `clusters`, which come nearest first.
  // Boosts are not allowed.
  std::vector<Ranking> TopK(std::span<const ScoreQuery> queries,
                            std::span<const Ranking> clusters) const;

  // The share of the members of `clusters` that is in `allowed`, from a sample.
  double ShareIn(const ItemSet& allowed, std::span<const ScoredItem> clusters) const;

 private:
  struct Search;

  void Start(Search& search, std::span<const ScoredItem> clusters) const;
  void Extend(std::span<Search* const> searches, size_t cluster) const;
  void Settle(Search& search) const;

  const ItemVectors& vectors_;
  Rows<ItemIndex> members_;  // Each row is filled up to whole tiles.
  QuantisedTable table_;     // In the order of members_.
};

}  // namespace spare
