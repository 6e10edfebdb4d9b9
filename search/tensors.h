#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/from_blob.h>

#include <ranges>
#include <span>

#include "search/device.h"

namespace spare {

inline at::Device TorchDevice(Device device) { return {DeviceName(device)}; }

// Returns `values` as a tensor of one dimension on `device`. On the CPU it shares their memory, so
// they must outlive it, and it must not be written to.
template <std::ranges::contiguous_range Values>
at::Tensor AsTensor(const Values& values, at::Device device) {
  using T = std::ranges::range_value_t<Values>;
  return at::from_blob(const_cast<T*>(std::ranges::data(values)), {std::ssize(values)},
                       c10::CppTypeToScalarType<T>::value)
      .to(device);
}

// The same in memory of its own, as autograd needs if the backward pass outlives `values`.
template <std::ranges::contiguous_range Values>
at::Tensor CopyToTensor(const Values& values, at::Device device) {
  return device.is_cpu() ? AsTensor(values, device).clone() : AsTensor(values, device);
}

// The elements of a contiguous tensor on the CPU.
template <typename T>
std::span<const T> Elements(const at::Tensor& tensor) {
  return {tensor.const_data_ptr<T>(), static_cast<size_t>(tensor.numel())};
}

}  // namespace spare
