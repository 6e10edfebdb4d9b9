#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <thread>

#include "absl/functional/function_ref.h"
#include "absl/time/time.h"

namespace spare {

// How many threads can run at once: the affinity mask's cores, or the container's quota if less.
int AvailableThreads();

// The CPU quota, rounded up, of the cgroup in `folder` (version 1 or 2), if it has one.
std::optional<int> CgroupQuota(const std::filesystem::path& folder);

// Calls `work(index, thread)` for each index below `count`, on up to `threads` threads, and returns
// when all are done. `thread` is below `threads`, for choosing scratch memory.
void ParallelFor(size_t count, int threads, absl::FunctionRef<void(size_t, int)> work);

// Calls `work` after each `interval`, on a thread of its own, until the result is destroyed.
std::jthread Every(absl::Duration interval, std::function<void()> work);

}  // namespace spare
