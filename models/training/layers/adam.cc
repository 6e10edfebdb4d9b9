#include "models/training/layers/adam.h"

#include <ATen/ops/_fused_adam.h>
#include <ATen/ops/zeros_like.h>
#include <c10/core/GradMode.h>
#include <torch/csrc/autograd/autograd.h>

#include <algorithm>
#include <utility>

namespace spare {
namespace {

constexpr float kBeta1 = 0.9F;
constexpr float kBeta2 = 0.999F;
constexpr float kEpsilon = 1e-8F;
constexpr float kWarmUp = 0.05F;

}  // namespace

float ScheduledRate(float peak, size_t step, size_t steps) {
  const float done = (static_cast<float>(step) + 0.5F) / static_cast<float>(steps);
  return peak * std::min(done / kWarmUp, (1 - done) / (1 - kWarmUp));
}

void AdamStep(at::TensorList weights, at::TensorList gradients, at::TensorList means,
              at::TensorList variances, int64_t count, StepSize size) {
  const c10::NoGradGuard no_gradients;
  const std::vector counts(weights.size(), weights.front().new_full({}, count));
  at::_fused_adam_(weights, gradients, means, variances, {}, counts, size.rate, kBeta1, kBeta2,
                   size.l2, kEpsilon, /*amsgrad=*/false, /*maximize=*/false);
}

Adam::Adam(std::vector<at::Tensor> parameters) : parameters_(std::move(parameters)) {
  for (const at::Tensor& parameter : parameters_) {
    means_.push_back(at::zeros_like(parameter));
    variances_.push_back(at::zeros_like(parameter));
  }
}

std::vector<at::Tensor> Adam::Gradients(const at::Tensor& loss, at::TensorList others) const {
  std::vector<at::Tensor> inputs = parameters_;
  inputs.insert(inputs.end(), others.begin(), others.end());
  std::vector<at::Tensor> gradients = torch::autograd::grad({loss}, inputs);
  for (at::Tensor& gradient : gradients) gradient = gradient.contiguous();
  return gradients;
}

void Adam::Step(at::TensorList gradients, StepSize step) {
  AdamStep(parameters_, gradients.slice(0, parameters_.size()), means_, variances_, ++steps_, step);
}

}  // namespace spare
