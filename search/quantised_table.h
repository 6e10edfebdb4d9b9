#pragma once

#include <span>
#include <vector>

#include "hwy/aligned_allocator.h"
#include "search/item_vectors.h"
#include "search/kernels.h"

namespace spare {

// Item vectors as bytes, from which a scan bounds their dot products with a query.
//
// With x and q an item and a query, and x' and q' their quantised forms,
//   q.x = q'.x' + q.(x - x') + (q - q').x'  <=  q'.x' + |q| |x - x'| + |q - q'| |x'|
// by Cauchy-Schwarz.
class QuantisedTable {
 public:
  // All zero. The size is rounded up to whole tiles.
  QuantisedTable(size_t rows, size_t dimensions);

  void Set(size_t row, std::span<const float> vector);

  // A table of these rows, in this order.
  QuantisedTable Select(std::span<const ItemIndex> rows) const;

  size_t size() const { return scales_.size(); }

  // Both numbers are multiples of a tile.
  kernels::QuantisedItems Slice(size_t first, size_t count) const;

  // The result points into `levels`, and lacks a place for the bounds.
  kernels::QuantisedQuery Prepare(std::span<const float> query, std::vector<int8_t>& levels) const;

 private:
  // Where a row's first quad is in levels_. Each further one is a block's quads later.
  size_t PlaceOf(size_t row) const;

  size_t quads_;
  hwy::AlignedVector<uint8_t> levels_;
  std::vector<float> scales_;
  std::vector<float> errors_;
  float max_norm_ = 0;
};

}  // namespace spare
