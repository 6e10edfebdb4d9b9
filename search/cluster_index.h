#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "core/rows.h"
#include "search/scorer.h"

namespace spare {

// The items in clusters of like direction, so that a search can pass over all but the nearest.
struct ClusterIndex {
  // Spherical k-means. `vectors` must be finite and not empty. The result does not depend on
  // `threads`.
  static ClusterIndex Build(const ItemVectors& vectors, uint32_t seed, int threads);

  ItemVectors centres;
  Rows<ItemIndex> members;  // Of each centre.

  // How many clusters to search for the best 100. With 0, the search is exact.
  size_t probes = 0;
};

// Searches as many clusters as the index's `probes` says at the time, and more if a query calls for
// it. A query with a narrow mask, or with boosts, gets the exact scan. The arguments must outlive
// it.
std::unique_ptr<Scorer> MakeIndexScorer(const ItemVectors& vectors, const ClusterIndex& index);

}  // namespace spare
