#include "models/training/layers/random.h"

#include <ATen/Context.h>
#include <ATen/ops/empty.h>

#include <cmath>
#include <limits>

namespace spare {

Random::Random(uint32_t seed, at::Device device)
    : engine_(seed),
      generator_(at::globalContext().defaultGenerator(device).clone()),
      device_(device) {
  generator_.set_current_seed(seed);
}

at::Tensor Random::Uniform(at::IntArrayRef shape, double spread) {
  return at::empty(shape, at::TensorOptions(device_)).uniform_(-spread, spread, generator_);
}

at::Tensor Random::Dropout(const at::Tensor& values, double rate) {
  // LibTorch's own dropout draws 64 bits for each element. A byte is enough, and 8 times as fast.
  constexpr double kByteValues = 256;
  const double dropped = std::round(rate * kByteValues);
  if (dropped == 0) return values;
  const at::Tensor bytes =
      at::empty({values.numel() / 8 + 1}, at::TensorOptions(device_).dtype(at::kLong))
          .random_(std::numeric_limits<int64_t>::min(), std::nullopt, generator_)
          .view(at::kByte)
          .narrow(0, 0, values.numel());
  const at::Tensor kept = bytes.to(at::kFloat).sub_(dropped - 1).clamp_(0, 1);
  return values.mul(kept.mul_(kByteValues / (kByteValues - dropped)).view_as(values));
}

}  // namespace spare
