#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "recommend/call.h"
#include "server/telemetry/metrics.h"
#include "storage/logs/rolling_log.h"

namespace spare {

// Appends a line of JSON for each reply to a log, on a thread of its own. Where the disk cannot
// keep up, replies are left out and counted, and no call waits. docs/events.md has the format.
class ImpressionLog {
 public:
  // `metrics` must outlive this.
  ImpressionLog(std::unique_ptr<RollingLog> log, bool with_sessions, Metrics& metrics);

  // For a call that has been answered.
  std::string LineOf(const Call& call) const;

  // Passes over empty lines. Safe to call from several threads.
  void Add(std::vector<std::string> lines);

 private:
  std::unique_ptr<RollingLog> log_;
  bool with_sessions_;
  Metrics& metrics_;

  std::mutex mutex_;
  std::vector<std::string> lines_;
  size_t bytes_ = 0;
  std::jthread writer_;  // Last, so that it is joined first, having written all that is left.
};

}  // namespace spare
