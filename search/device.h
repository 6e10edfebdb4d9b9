#pragma once

#include <cstdint>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace spare {

enum class Device : uint8_t {
  kCpu,
  kCuda,
  kCudaOnCpu,  // The GPU's code, run slowly by LibTorch on the CPU, so that it can be tested there.
};

// Takes "cpu", "cuda", "cuda-on-cpu", or "auto", which is the GPU where there is one.
absl::StatusOr<Device> ChooseDevice(std::string_view name);

// "cpu" or "cuda", which LibTorch understands too.
const char* DeviceName(Device device);

// Whether this build's LibTorch can use a GPU.
bool HasCudaSupport();

// Gives the GPU memory that LibTorch holds but does not use back to the driver.
void ReleaseDeviceMemory(Device device);

// Sets how many threads LibTorch may use for one operation that is started from this thread.
void SetTensorThreads(int threads);

// Shares the indexes below `count` between those threads. If there are several indexes, each one's
// operations stay on its thread. It throws what `work` throws.
void ForEachOnTensorThreads(size_t count, absl::FunctionRef<void(size_t)> work);

}  // namespace spare
