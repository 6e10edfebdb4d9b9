#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "absl/status/status.h"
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

    // Calls. Jobs of several get half of it, so that they cannot keep single calls out.
    size_t max_queued = 10000;

    // Runs once on each worker, before the constructor returns.
    std::function<void()> warm_up = [] {};

    // Answers a batch, whose oldest call has waited this long.
    std::function<void(std::span<Call>, absl::Duration waited)> answer;

    std::function<absl::Time()> now;  // By default, the real time.
  };

  struct Job {
    std::vector<Call> calls;

    // If this has passed or that is true when the calls' turn comes, they are not answered.
    absl::Time deadline = absl::InfiniteFuture();
    std::function<bool()> is_abandoned = [] { return false; };

    // Runs once, on any thread, when all the calls have a status.
    std::function<void(std::span<const Call>)> done;
  };

  explicit Batcher(Options options);

  // Finishes every job that was accepted.
  ~Batcher();

  // Fails with ResourceExhausted if the queue is full, or so long that the job would spend half of
  // its time in it. `done` then never runs.
  absl::Status Submit(Job job);

  size_t queued() const;

 private:
  struct Accepted;

  // Some of a job's calls.
  struct Share {
    std::shared_ptr<Accepted> accepted;
    std::span<Call> calls;
  };

  absl::Time Now() const;

  // Waits for work. Returns none when it is time to stop.
  std::vector<Share> Take();
  void Answer(std::span<const Share> shares);

  const Options options_;
  mutable std::mutex mutex_;  // Guards all below but the workers.
  std::condition_variable has_work_;
  std::deque<Share> queue_;
  size_t queued_ = 0;
  size_t queued_in_bulk_ = 0;
  size_t in_one_turn_ = 0;  // The calls that will be taken before a job that joins the queue now.
  size_t in_flight_ = 0;

  // Sums over recent batches, older ones counting less.
  absl::Duration recent_time_;
  double recent_calls_ = 0;

  bool stopping_ = false;
  std::vector<std::jthread> workers_;  // Last, so that they are joined first.
};

}  // namespace spare
