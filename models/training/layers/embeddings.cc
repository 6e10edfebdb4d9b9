#include "models/training/layers/embeddings.h"

#include <ATen/ops/cat.h>

#include <algorithm>
#include <cmath>

#include "search/tensors.h"

namespace spare {
namespace {

constexpr float kDecay = 0.999F;
constexpr float kEpsilon = 1e-8F;

}  // namespace

Embeddings::Embeddings(const at::Tensor& weights, Optimiser optimiser)
    : optimiser_(optimiser),
      weights_(weights),
      means_(weights.new_zeros(
          {weights.size(0), optimiser == Optimiser::kAdam ? weights.size(1) : 0})),
      variances_(weights.new_zeros({weights.size(0), std::max<int64_t>(means_.size(1), 1)})) {}

Embeddings::Embeddings(const Embeddings& other)
    : optimiser_(other.optimiser_),
      weights_(other.weights_.clone()),
      means_(other.means_.clone()),
      variances_(other.variances_.clone()),
      steps_(other.steps_) {}

void Embeddings::Append(const at::Tensor& weights) {
  weights_ = at::cat({weights_, weights});
  for (at::Tensor* state : {&means_, &variances_}) {
    *state = at::cat({*state, weights.new_zeros({weights.size(0), state->size(1)})});
  }
}

float Embeddings::NextCorrection() {
  return 1 / (1 - std::pow(kDecay, static_cast<float>(++steps_)));
}

void Embeddings::Step(std::span<const int64_t> rows, const at::Tensor& gradient, StepSize size) {
  if (optimiser_ == Optimiser::kAdam) {
    StepWithAdam(rows, gradient, size);
    return;
  }
  if (!weights_.is_cpu()) {
    StepWithOperators(rows, gradient, size);
    return;
  }
  constexpr int64_t kAhead = 4;
  constexpr int64_t kLineFloats = 16;
  const float correction = NextCorrection();
  const int64_t width = weights_.size(1);
  const auto* const gradients = gradient.const_data_ptr<float>();
  auto* const weights = weights_.mutable_data_ptr<float>();
  auto* const variances = variances_.mutable_data_ptr<float>();
#pragma omp parallel for schedule(static)
  for (int64_t i = 0; i < std::ssize(rows); ++i) {
    if (i + kAhead < std::ssize(rows)) {
      for (int64_t d = 0; d < width; d += kLineFloats)
        __builtin_prefetch(weights + rows[i + kAhead] * width + d);
    }
    const float* const slope = gradients + i * width;
    float* const row = weights + rows[i] * width;
    const float l2 = size.l2;
    float squares = 0;
#pragma omp simd reduction(+ : squares)
    for (int64_t d = 0; d < width; ++d)
      squares += (slope[d] + l2 * row[d]) * (slope[d] + l2 * row[d]);
    float& variance = variances[rows[i]];
    variance = kDecay * variance + (1 - kDecay) * squares / static_cast<float>(width);
    const float rate = size.rate / (std::sqrt(variance * correction) + kEpsilon);
#pragma omp simd
    for (int64_t d = 0; d < width; ++d) row[d] -= rate * (slope[d] + l2 * row[d]);
  }
}

void Embeddings::StepWithOperators(std::span<const int64_t> rows, const at::Tensor& gradient,
                                   StepSize size) {
  const at::Tensor index = AsTensor(rows, weights_.device());
  const at::Tensor weights = weights_.index_select(0, index);
  const at::Tensor slope = gradient.add(weights, size.l2);
  const at::Tensor variances =
      variances_.index_select(0, index).lerp_(slope.square().mean(1, /*keepdim=*/true), 1 - kDecay);
  weights.addcdiv_(slope, variances.mul(NextCorrection()).sqrt_().add_(kEpsilon), -size.rate);
  weights_.index_copy_(0, index, weights);
  variances_.index_copy_(0, index, variances);
}

void Embeddings::StepWithAdam(std::span<const int64_t> rows, const at::Tensor& gradient,
                              StepSize size) {
  const bool is_whole = std::ssize(rows) == weights_.size(0) && std::ranges::is_sorted(rows);
  const at::Tensor whole = is_whole
                               ? gradient
                               : weights_.new_zeros(weights_.sizes())
                                     .index_add_(0, AsTensor(rows, weights_.device()), gradient);
  AdamStep({weights_}, {whole}, {means_}, {variances_}, ++steps_, size);
}

}  // namespace spare
