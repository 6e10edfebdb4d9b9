#include "search/gpu/staging_buffer.h"

#include <ATen/ops/empty.h>

#include <algorithm>

namespace spare {
namespace {

// LibTorch keeps pinned blocks for reuse, and holds each back until its copy is over.
at::Tensor Pinned(at::IntArrayRef shape, at::ScalarType type, at::Device partner) {
  return at::empty(shape, at::TensorOptions(type).pinned_memory(partner.is_cuda()));
}

}  // namespace

StagingBuffer::Slot StagingBuffer::Add(std::span<const std::byte> bytes, at::ScalarType type) {
  constexpr size_t kAlign = 16;
  const Slot slot = {std::ssize(bytes_), std::ssize(bytes), type};
  bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
  bytes_.resize((bytes_.size() + kAlign - 1) / kAlign * kAlign);
  return slot;
}

void StagingBuffer::Send(at::Device device) {
  const at::Tensor pinned = Pinned({std::ssize(bytes_)}, at::kByte, device);
  std::ranges::copy(bytes_, static_cast<std::byte*>(pinned.data_ptr()));
  sent_ = pinned.to(device, at::kByte, /*non_blocking=*/true);
}

at::Tensor StagingBuffer::operator[](Slot slot) const {
  return sent_.narrow(0, slot.offset, slot.bytes).view(slot.type);
}

at::Tensor Receive(const at::Tensor& tensor) {
  return Pinned(tensor.sizes(), tensor.scalar_type(), tensor.device()).copy_(tensor);
}

}  // namespace spare
