#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "recommend/call.h"
#include "server/telemetry/metrics.h"

namespace spare {

// Appends a line of JSON for each reply to a file, on a thread of its own. Where the file cannot
// keep up, replies are left out and counted, and no call waits. The file is opened anew for each
// write, so it can be rotated by renaming.
class ImpressionLog {
 public:
  // `metrics` must outlive this.
  static absl::StatusOr<std::unique_ptr<ImpressionLog>> Open(std::string path, bool with_sessions,
                                                             Metrics& metrics);

  // For a call that has been answered.
  std::string LineOf(const Call& call) const;

  // Passes over empty lines. Safe to call from several threads.
  void Add(std::vector<std::string> lines);

 private:
  ImpressionLog(std::string path, bool with_sessions, Metrics& metrics);

  // Returns how many of the lines it could not write.
  size_t Append(const std::vector<std::string>& lines) const;

  std::string path_;
  bool with_sessions_;
  Metrics& metrics_;

  std::mutex mutex_;
  std::vector<std::string> lines_;
  size_t bytes_ = 0;
  std::jthread writer_;  // Last, so that it is joined first, having written all that is left.
};

}  // namespace spare
