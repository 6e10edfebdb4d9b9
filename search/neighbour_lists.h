#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "search/scorer.h"

namespace spare {

// For each item, the items whose vectors have the highest dot products with its own. A session's
// vector is a weighted sum of its items' vectors, so its best items are mostly in their lists.
struct NeighbourLists {
  static constexpr size_t kLength = 128;

  std::span<const ItemIndex> operator[](ItemIndex item) const {
    return std::span(items).subspan(item * length, length);
  }

  size_t length = 0;
  std::vector<ItemIndex> items;  // List after list.

  // A search goes on until it has read the lists of this many of its best results. Without a
  // width, the search is exact.
  std::optional<size_t> width;
};

// Scores the lists of each query's `starts`, and then those of the best results, as far as the
// width says at the time. Rules widen the search, and where that would not do, it is exact. A
// shorter result is the start of a longer one. The arguments must outlive the scorer.
std::unique_ptr<Scorer> MakeListScorer(const ItemVectors& vectors, const NeighbourLists& lists);

}  // namespace spare
