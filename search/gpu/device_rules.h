#pragma once

#include <ATen/core/Tensor.h>

#include <span>
#include <vector>

#include "search/gpu/staging_buffer.h"
#include "search/scorer.h"

namespace spare {

// A batch's masks and boosts on a device. A set goes there as bits, and once however many queries
// share it.
class DeviceRules {
 public:
  // Scores have `columns`, a multiple of 8, of which the first `items` are items.
  DeviceRules(std::span<const ScoreQuery> queries, int64_t items, int64_t columns,
              StagingBuffer& buffer);

  bool has_boosts() const { return !boosts_.empty(); }

  // These need the buffer to have been sent. `scores` has a row for each query.

  // Adds each row's boosts, times that row of `scales`, and makes all that is not allowed -inf.
  void Apply(const at::Tensor& scales, at::Tensor& scores) const;

  // Adds the boosts of `items`, which has the same shape as `scores`.
  void BoostSome(const at::Tensor& items, at::Tensor& scores) const;

 private:
  struct Use {
    int64_t row;
    int64_t set;
    float amount;
  };

  // Whether each column is in a set.
  at::Tensor Flags(int64_t set) const;

  const StagingBuffer& buffer_;
  int64_t items_;
  std::vector<StagingBuffer::Slot> sets_;
  std::vector<Use> restrictions_;
  std::vector<Use> boosts_;
  StagingBuffer::Slot excluded_{};
  StagingBuffer::Slot bits_{};
};

}  // namespace spare
