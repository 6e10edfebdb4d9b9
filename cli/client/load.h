#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "cli/client/client.h"

namespace spare {

struct LoadOptions {
  int rate = 1000;  // Requests a second.
  int seconds = 10;
  absl::Duration deadline = absl::Seconds(1);
};

struct LoadResult {
  size_t sent = 0;
  double sending_seconds = 0;  // More than was asked for if this machine could not keep the rate.
  std::map<std::string, size_t> errors;  // By gRPC status.

  // Of the successes, ascending, each from when its request was due to be sent.
  std::vector<float> milliseconds;

  double server_cpu_seconds = 0;

  // 0 if there were no successes.
  double Percentile(double share) const;
};

// Starts the call of this number, which runs `done` on any thread when it ends.
using StartCall = absl::FunctionRef<void(size_t number, absl::Time deadline,
                                         std::function<void(absl::StatusCode)> done)>;

// Starts calls at a fixed rate, and returns when all have ended.
LoadResult Pace(const LoadOptions& options, StartCall start_call);

// Sends `requests` in turn at a fixed rate, without waiting for replies, so that queueing shows.
absl::StatusOr<LoadResult> GenerateLoad(const Client& client,
                                        std::span<const v1::RecommendRequest> requests,
                                        const LoadOptions& options);

}  // namespace spare
