#include "core/threads.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <fstream>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace spare {

std::optional<int> CgroupQuota(const std::filesystem::path& folder) {
  int64_t quota = 0;  // "max" and -1 both mean that there is none.
  int64_t period = 0;
  if (!(std::ifstream(folder / "cpu.max") >> quota >> period)) {
    std::ifstream(folder / "cpu/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder / "cpu/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return (quota + period - 1) / period;
}

int AvailableThreads() {
  cpu_set_t cores;
  int threads = sched_getaffinity(0, sizeof(cores), &cores) == 0
                    ? CPU_COUNT(&cores)
                    : static_cast<int>(std::thread::hardware_concurrency());
  // A quota may be set on this process's group or on any group above it.
  std::filesystem::path group;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (line.starts_with("0::/")) group = line.substr(4);
  }
  for (;; group = group.parent_path()) {
    threads = std::min(threads, CgroupQuota("/sys/fs/cgroup" / group).value_or(threads));
    if (group.empty()) return std::max(threads, 1);
  }
}

void ParallelFor(size_t count, int threads, absl::FunctionRef<void(size_t, int)> work) {
  const size_t chunk = std::clamp<size_t>(count / (16 * static_cast<size_t>(threads)), 1, 256);
  std::atomic<size_t> next = 0;
  const auto run = [&](int thread) {
    for (size_t begin = next.fetch_add(chunk); begin < count; begin = next.fetch_add(chunk)) {
      for (size_t i = begin; i < std::min(begin + chunk, count); ++i) work(i, thread);
    }
  };
  std::vector<std::jthread> helpers;
  for (int thread = 1; thread < std::min<size_t>(threads, count); ++thread) {
    helpers.emplace_back(run, thread);
  }
  run(0);
}

std::jthread Every(absl::Duration interval, std::function<void()> work) {
  return std::jthread([interval, work = std::move(work)](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any never;
    while (!never.wait_for(lock, stop, absl::ToChronoNanoseconds(interval),
                           [&] { return stop.stop_requested(); }))
      work();
  });
}

}  // namespace spare
