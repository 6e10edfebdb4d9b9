#pragma once

#include "core/rows.h"
#include "search/item_vectors.h"

namespace spare {

// The items in clusters of like direction, so that building a large catalogue's neighbour lists
// can pass over all but the nearest.
struct ClusterIndex {
  // Spherical k-means. `vectors` must be finite and not empty. The result does not depend on
  // `threads`.
  static ClusterIndex Build(const ItemVectors& vectors, uint32_t seed, int threads);

  ItemVectors centres;
  Rows<ItemIndex> members;  // Of each centre.
};

}  // namespace spare
