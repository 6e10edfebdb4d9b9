#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <span>

#include "models/neural/adam.h"

namespace spare {

// A table of weights with its optimiser, which touches only the rows that have a gradient.
//
// The optimiser is RMSProp with one variance for each row. It is as accurate here as Adam, with a
// third of the memory to keep and to move.
class Embeddings {
 public:
  explicit Embeddings(const at::Tensor& weights);

  // A copy has memory of its own.
  Embeddings(const Embeddings& other);
  Embeddings& operator=(const Embeddings&) = delete;

  const at::Tensor& weights() const { return weights_; }
  void Append(const at::Tensor& weights);

  // `rows` are distinct, and `gradient` has a row for each.
  void Step(std::span<const int64_t> rows, const at::Tensor& gradient, StepSize size);

  // The same through LibTorch's operators, which is how Step runs on a GPU.
  void StepWithOperators(std::span<const int64_t> rows, const at::Tensor& gradient, StepSize size);

 private:
  // Counts a step, and returns what corrects the variances for having started at zero.
  float NextCorrection();

  at::Tensor weights_;
  at::Tensor variances_;
  int64_t steps_ = 0;
};

}  // namespace spare
