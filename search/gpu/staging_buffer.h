#pragma once

#include <ATen/core/Tensor.h>

#include <cstddef>
#include <ranges>
#include <span>
#include <vector>

namespace spare {

// Arrays that go to a device together, in one copy from pinned memory. It throws as LibTorch does.
class StagingBuffer {
 public:
  struct Slot {
    int64_t offset;
    int64_t bytes;
    at::ScalarType type;
  };

  template <std::ranges::contiguous_range Values>
  Slot Add(const Values& values) {
    return Add(std::as_bytes(std::span(values)),
               c10::CppTypeToScalarType<std::ranges::range_value_t<Values>>::value);
  }

  // Starts the copy on the current stream, and does not wait for it.
  void Send(at::Device device);

  // An array on the device, after Send.
  at::Tensor operator[](Slot slot) const;

 private:
  Slot Add(std::span<const std::byte> bytes, at::ScalarType type);

  std::vector<std::byte> bytes_;
  at::Tensor sent_;
};

// Copies a tensor to pinned memory, and waits for it.
at::Tensor Receive(const at::Tensor& tensor);

}  // namespace spare
