#pragma once

#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"

namespace spare {

enum class Device : uint8_t { kCpu, kCuda };

// Takes "cpu", "cuda", or "auto", which is the GPU where there is one.
absl::StatusOr<Device> ChooseDevice(std::string_view name);

// "cpu" or "cuda", which LibTorch understands too.
const char* DeviceName(Device device);

// Sets how many threads LibTorch may use for one operation that is started from this thread.
void SetTensorThreads(int threads);

}  // namespace spare
