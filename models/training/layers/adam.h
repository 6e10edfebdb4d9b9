#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

namespace spare {

struct StepSize {
  float rate;
  float l2;  // This times a weight is added to its gradient.
};

// The learning rate for `step` of `steps`: a linear rise to `peak`, then a linear fall to nothing.
float ScheduledRate(float peak, size_t step, size_t steps);

// Takes step `count`, from 1, of Adam (Kingma and Ba, 2015), in place.
void AdamStep(at::TensorList weights, at::TensorList gradients, at::TensorList means,
              at::TensorList variances, int64_t count, StepSize size);

// Adam for a network's parameters.
class Adam {
 public:
  explicit Adam(std::vector<at::Tensor> parameters);

  // One for each parameter, and then for each of `others`. It changes nothing, so several threads
  // may call it at once.
  std::vector<at::Tensor> Gradients(const at::Tensor& loss, at::TensorList others = {}) const;

  // Takes the first of `gradients`, one for each parameter.
  void Step(at::TensorList gradients, StepSize step);

 private:
  std::vector<at::Tensor> parameters_;
  std::vector<at::Tensor> means_;
  std::vector<at::Tensor> variances_;
  int64_t steps_ = 0;
};

}  // namespace spare
