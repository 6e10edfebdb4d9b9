#pragma once

#include <ATen/core/Tensor.h>

#include <span>
#include <vector>

#include "core/item.h"
#include "core/sessions.h"
#include "models/training/layers/random.h"

namespace spare {

// Cross-entropy over the whole catalogue, estimated from a sample of items that a batch shares.
//
// Each item is drawn at most once, with a chance that follows the root of its popularity, and
// counts as the inverse of that chance (the Horvitz-Thompson estimate). So a small catalogue gets
// the exact loss.
class SampledSoftmax {
 public:
  // With `mixed_precision`, the logits and their gradients, which are most of a step's arithmetic,
  // are multiplied in bfloat16. That has float's range, so the loss needs no scaling.
  SampledSoftmax(const History& history, size_t sample_size, bool mixed_precision = false);

  // Draws the sample for the next call of Loss, in ascending order.
  std::span<const ItemIndex> Draw(Random& random);

  // The mean loss. The tensors have a row for each session, each target and each sampled item.
  // `excluded_negatives` has for each session the items that its target does not compete with,
  // which must include the target itself.
  at::Tensor Loss(const at::Tensor& session_vectors, const at::Tensor& target_vectors,
                  const at::Tensor& sample_vectors,
                  const Rows<ItemIndex>& excluded_negatives) const;

 private:
  bool mixed_precision_;
  std::vector<float> chances_;
  std::vector<ItemIndex> order_;
  std::vector<double> cumulative_;  // Of the chances, in order_.
  size_t draws_until_shuffle_ = 0;
  std::vector<ItemIndex> sample_;
};

}  // namespace spare
