#include "search/device.h"

#include <ATen/DeviceAccelerator.h>
#include <ATen/Parallel.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <torch/cuda.h>

#include "core/status.h"
#include "core/text.h"

namespace spare {

absl::StatusOr<Device> ChooseDevice(std::string_view name) {
  if (name == "cpu") return Device::kCpu;
  if (name == "cuda-on-cpu") return Device::kCudaOnCpu;
  if (name != "cuda" && name != "auto") {
    return BadInput("--device must be auto, cpu or cuda, not ", Quoted(name));
  }
  if (torch::cuda::is_available()) return Device::kCuda;
  if (name == "auto") return Device::kCpu;
  return BadInput("--device cuda needs a GPU, and ",
                  HasCudaSupport() ? "none was found"
                                   : "this build has no CUDA support (build with SPARE_CUDA=1)");
}

const char* DeviceName(Device device) { return device == Device::kCuda ? "cuda" : "cpu"; }

bool HasCudaSupport() { return at::detail::getCUDAHooks().hasCUDART(); }

void ReleaseDeviceMemory(Device device) {
  if (device == Device::kCuda) at::accelerator::emptyCache();
}

void SetTensorThreads(int threads) {
  // A thread's first operation would otherwise reset its count to the last that any thread set.
  at::internal::lazy_init_num_threads();
  if (at::get_num_threads() != threads) at::set_num_threads(threads);
}

void ForEachOnTensorThreads(size_t count, absl::FunctionRef<void(size_t)> work) {
  if (count == 1) return work(0);
  at::parallel_for(0, static_cast<int64_t>(count), 1, [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index) work(index);
  });
}

}  // namespace spare
