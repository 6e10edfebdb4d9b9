#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "absl/status/statusor.h"

namespace spare {

// A lock in object storage, which has no conditional write here. Each contender writes an object of
// its own and then lists them all, and has the lock if no other is recent. That relies on a listing
// showing every earlier write, as S3's does.
class Lease {
 public:
  // Waits for it: up to half a minute if its last holder was killed.
  static absl::StatusOr<std::unique_ptr<Lease>> Acquire(const std::string& folder);
  ~Lease();

  // Fails if it went unrenewed for so long that another process may have taken it.
  absl::Status Check();

 private:
  using Clock = std::chrono::steady_clock;

  Lease(std::string url, Clock::time_point written);

  std::string url_;
  std::mutex mutex_;
  Clock::time_point renewed_;
  std::jthread renewer_;
};

}  // namespace spare
