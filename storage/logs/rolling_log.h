#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "storage/logs/line_file.h"

namespace spare {

// A log of lines that any number of processes write at once. See docs/events.md.
//
// In a folder, each process has a file of its own, and starts another every hour. For a bucket,
// those files lie in a local spool folder until they have been uploaded, by their writer or by the
// next process to use that folder. A single file is opened anew for each write, so it can be
// rotated by renaming. Safe to call from several threads.
class RollingLog {
 public:
  struct Options {
    std::string location;  // s3://BUCKET/PREFIX; a folder, if it is one or ends in "/"; or a file.
    std::string spool;     // Holds a folder for each bucket's log. By default, the cache does.
    std::function<void(const std::string&)> warn = [](auto&) {};

    // Hears how long the oldest line has waited for the bucket, or zero.
    std::function<void(absl::Duration)> on_delay = [](auto) {};
  };

  // Gives InvalidArgument if the location can never be written. An outage of a bucket is no error.
  static absl::StatusOr<std::unique_ptr<RollingLog>> Open(Options options);

  // Uploads all that is left.
  ~RollingLog();

  // Writes all of the lines or none, or gives Unavailable. If `durable`, it returns once they are
  // on the local disk.
  absl::Status Append(std::string_view lines, bool durable);

 private:
  explicit RollingLog(Options options) : options_(std::move(options)) {}

  absl::Status Prepare();
  absl::StatusOr<std::shared_ptr<LineFile>> CurrentFile();
  void RollIfOlder(absl::Duration age);

  // Each goes through the files that no process is writing.
  void RepairFolder() const;
  void Upload();

  Options options_;
  std::filesystem::path folder_;  // Empty for a single file.
  bool is_in_bucket_ = false;
  bool has_warned_ = false;
  std::atomic<bool> is_spool_full_ = false;

  std::mutex mutex_;  // Guards the next two, and orders the writes.
  std::shared_ptr<LineFile> file_;
  absl::Time opened_at_;

  std::jthread roller_;
};

}  // namespace spare
