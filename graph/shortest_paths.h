#pragma once

#include <cstdint>

#include "core/item.h"
#include "core/rows.h"
#include "graph/links.h"

namespace spare {

// The end of a shortest path from a row's item.
struct Neighbour {
  static constexpr int32_t kDirect = -1;

  ItemIndex item;
  float strength;  // The product of the strengths of the path's links.
  int32_t via;     // The place in the same row of the item before this one, or kDirect.
};

// Returns each item's `count` nearest other items, nearest first, where a link costs
// -log(strength). Exact if each row of `links` holds its item's `count` + 1 strongest.
Rows<Neighbour> FindNeighbours(const Rows<Link>& links, size_t count, int threads);

}  // namespace spare
