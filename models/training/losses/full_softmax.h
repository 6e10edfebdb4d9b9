#pragma once

#include <ATen/core/Tensor.h>

#include "core/item.h"
#include "core/rows.h"

namespace spare {

// Cross-entropy over the whole catalogue, on the CPU.
//
// Autograd would pass over a matrix of all items a dozen times. This passes twice, and does all
// that it can with a block of items while that is in the cache.
class FullSoftmax {
 public:
  struct Result {
    at::Tensor loss;           // The mean. Autograd reaches the sessions and the targets from it.
    at::Tensor item_gradient;  // Its gradient for all items in their part as negatives.
  };

  // With `unit_items`, the items' vectors are scaled to unit length first.
  FullSoftmax(bool unit_items, int threads) : unit_items_(unit_items), threads_(threads) {}

  // As SampledSoftmax::Loss, with a row of `item_vectors` for every item.
  Result Loss(const at::Tensor& session_vectors, const at::Tensor& target_vectors,
              const at::Tensor& item_vectors, const Rows<ItemIndex>& excluded_negatives) const;

 private:
  bool unit_items_;
  int threads_;
};

}  // namespace spare
