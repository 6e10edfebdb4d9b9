#pragma once

#include <ATen/core/Tensor.h>

#include <span>

#include "models/spare/features.h"
#include "scoring/tensors.h"

namespace spare {

// A row for each of `features`, as AsTensor gives it.
inline at::Tensor FeatureRows(std::span<const Features> features, at::Device device) {
  const std::span flat(reinterpret_cast<const float*>(features.data()),
                       features.size() * kFeatureCount);
  return AsTensor(flat, device).view({-1, kFeatureCount});
}

}  // namespace spare
