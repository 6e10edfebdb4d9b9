#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <span>

#include "models/training/layers/adam.h"

namespace spare {

// A table of weights with its optimiser.
class Embeddings {
 public:
  enum class Optimiser : uint8_t {
    // RMSProp with one variance for each row. It touches only the rows that have a gradient, and is
    // as accurate here as Adam, with a third of the memory to keep and to move.
    kRowWise,
    kAdam,  // Moves every row in every step, as the papers do.
  };

  explicit Embeddings(const at::Tensor& weights, Optimiser optimiser = Optimiser::kRowWise);

  // A copy has memory of its own.
  Embeddings(const Embeddings& other);
  Embeddings& operator=(const Embeddings&) = delete;

  const at::Tensor& weights() const { return weights_; }
  void Append(const at::Tensor& weights);

  // `rows` are distinct, and `gradient` has a row for each.
  void Step(std::span<const int64_t> rows, const at::Tensor& gradient, StepSize size);

  // The row-wise step through LibTorch's operators, which is how it runs on a GPU.
  void StepWithOperators(std::span<const int64_t> rows, const at::Tensor& gradient, StepSize size);

 private:
  void StepWithAdam(std::span<const int64_t> rows, const at::Tensor& gradient, StepSize size);

  // Counts a step, and returns what corrects the variances for having started at zero.
  float NextCorrection();

  Optimiser optimiser_;
  at::Tensor weights_;
  at::Tensor means_;  // No wider than the optimiser needs.
  at::Tensor variances_;
  int64_t steps_ = 0;
};

}  // namespace spare
