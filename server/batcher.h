#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <thread>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "recommend/call.h"

namespace spare {

// Gathers concurrent calls into batches for a pool of workers.
//
// A free worker takes whatever is queued, so an idle server adds no delay and a busy one gets large
// batches. A job too large for one batch goes to the back of the queue with what is left of it.
class Batcher {
 public:
  struct Options {
    int workers = 1;
    size_t max_batch = 64;
    size_t max_queued = 10000;  // Calls.

    // Runs once on each worker, before the constructor returns.
    std::function<void()> warm_up = [] {};

    // Answers a batch, whose oldest call has waited this long.
    std::function<void(std::span<Call>, absl::Duration waited)> answer;
  };

  struct Job {
    std::vector<Call> calls;

    // If true when the calls' turn comes, they end as Cancelled without being answered.
    std::function<bool()> is_abandoned = [] { return false; };

    // Runs once, on any thread, when all the calls have a status.
    std::function<void(std::span<const Call>)> done;
  };

  explicit Batcher(Options options);

  // Finishes every job that was accepted.
  ~Batcher();

  // Fails with ResourceExhausted if the queue is full; `done` then never runs.
  absl::Status Submit(Job job);

  size_t queued() const;

 private:
  struct Accepted;

  // Some of a job's calls.
  struct Share {
    std::shared_ptr<Accepted> accepted;
    std::span<Call> calls;
  };

  // Waits for work. Returns none when it is time to stop.
  std::vector<Share> Take();
  void Answer(std::span<const Share> shares) const;

  const Options options_;
  mutable absl::Mutex mutex_;
  absl::CondVar has_work_;
  std::deque<Share> queue_ ABSL_GUARDED_BY(mutex_);
  size_t queued_ ABSL_GUARDED_BY(mutex_) = 0;
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::vector<std::jthread> workers_;  // Last, so that they are joined first.
};

}  // namespace spare
