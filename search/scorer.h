#pragma once

#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/item.h"
#include "core/item_mask.h"
#include "search/item_vectors.h"

namespace spare {

// What a search has worked out that does not depend on the mask, the boosts or k.
struct SearchCache {
  std::vector<float> vector;  // The session's.
  std::vector<float> bounds;  // From the scan, if the table is small enough.
};

struct ScoreQuery {
  std::span<const float> vector;  // Finite, and as long as an item's.
  size_t k = 0;
  ItemMask mask;
  std::span<const Boost> boosts;
  SearchCache* cache = nullptr;       // For one vector and one scorer.
  std::span<const ItemIndex> starts;  // Items near the vector, for a search by neighbour lists.
};

// Finds the items whose vectors have the highest dot product with a query, plus any boosts. An
// exact search gives the result of a float brute force, ties aside. Safe to call from several
// threads.
class Scorer {
 public:
  virtual ~Scorer() = default;

  // For each query, the best k items that its mask allows, or all of them if there are fewer.
  virtual absl::StatusOr<std::vector<Ranking>> TopK(std::span<const ScoreQuery> queries) const = 0;
};

// An int8 scan on the CPU, with float rescoring. `vectors` must be finite and outlive the scorer.
// They are those of the items from `first` on, which is a multiple of ItemSet::kWordItems.
std::unique_ptr<Scorer> MakeInt8Scorer(const ItemVectors& vectors, ItemIndex first = 0);

}  // namespace spare
