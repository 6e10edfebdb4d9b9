#pragma once

#include <memory>
#include <span>

#include "core/rows.h"
#include "search/neighbour_lists.h"
#include "search/quantised_table.h"

namespace spare {

// Finds items' neighbour lists with the int8 scan. The result does not depend on `threads`.
class ListBuilder {
 public:
  // An item is compared with all others, or, if those are over twice `compared`, with about that
  // many from its nearest clusters. `vectors` must be finite, not be empty, and outlive this.
  ListBuilder(const ItemVectors& vectors, uint32_t seed, int threads,
              size_t compared = size_t{1} << 18);

  // Lists that each hold only their own item.
  NeighbourLists Empty() const;

  // Fills in the lists of `owners`, which are distinct.
  void Fill(std::span<const ItemIndex> owners, NeighbourLists& lists) const;

  NeighbourLists All() const;

 private:
  // For each segment, the places of the owners that are to be compared with it.
  Rows<uint32_t> Visitors(std::span<const ItemIndex> owners) const;
  void FillChunk(std::span<const ItemIndex> owners, NeighbourLists& lists) const;

  const ItemVectors& vectors_;
  int threads_;
  ItemVectors centres_;  // Of the segments, if those are clusters.
  std::unique_ptr<Scorer> nearest_centres_;
  size_t probes_ = 0;
  Rows<ItemIndex> segments_;    // Each is filled up to whole tiles.
  QuantisedTable table_{0, 1};  // In the order of segments_.
};

}  // namespace spare
