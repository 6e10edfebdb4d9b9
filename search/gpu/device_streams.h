#pragma once

#include <c10/core/Device.h>

#include "absl/functional/function_ref.h"

namespace spare {

// Enough to keep a GPU busy, and no more, since each holds the memory of its largest batch.
inline constexpr int kStreams = 4;

// Runs `work` with one of those streams as the current one, waits for it, and throws what it
// throws. Each stream has a thread of its own, because LibTorch keeps a cuBLAS workspace for each
// pair of a thread and a stream, and never frees one. A process uses one GPU.
void RunOnStream(c10::Device device, absl::FunctionRef<void()> work);

}  // namespace spare
