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
// batches. A job that costs more than half a batch is bulk work. Bulk jobs take turns, a slice at a
// time, and at each checkpoint within a slice the worker first answers the ordinary jobs that have
// arrived. So an ordinary job waits for one step of a bulk job, however much that job costs.
//
// Waking a worker costs a good part of a quick call. So while there is little to do, the thread
// that submits a quick job answers it, in place of a worker.
class Batcher {
 public:
  struct Options {
    int workers = 1;

    // The most that a batch may cost, unless it is a single call. A call costs at least 1.
    double max_batch = 64;

    // Calls. Bulk jobs and jobs of several calls get half, so that they cannot keep the rest out.
    size_t max_queued = 10000;

    // Runs once on each worker, before the constructor returns.
    std::function<void()> warm_up = [] {};

    // Answers a batch. The checkpoint may call this again, for another batch.
    std::function<void(Calls, Checkpoint)> answer;

    // Hears of each answered batch: how long its oldest call waited, and how long its own work
    // took.
    std::function<void(Calls, absl::Duration waited, absl::Duration took)> observe = [](auto...) {};

    std::function<absl::Time()> now;  // By default, the real time.

    // A job is quick if, at the recent pace, it takes less than this.
    absl::Duration quick = absl::ZeroDuration();
  };

  struct Job {
    std::vector<Call> calls;

    // Work on the job stops once this has passed or that is true.
    absl::Time deadline = absl::InfiniteFuture();
    std::function<bool()> is_abandoned = [] { return false; };

    // For an ordinary job: it is refused if it would wait longer.
    absl::Duration max_wait = absl::InfiniteDuration();

    // Runs for each run of calls that has been answered, from the call at `first` on. Several
    // workers may be in it at once. An error ends the job.
    std::function<absl::Status(size_t first, std::span<Call>, Checkpoint)> deliver = [](auto...) {
      return absl::OkStatus();
    };

    // Runs once, on any thread, when all calls have been delivered or the job has ended early.
    std::function<void(const absl::Status&, std::span<const Call>)> done;
  };

  explicit Batcher(Options options);

  // Finishes every job that was accepted.
  ~Batcher();

  // Fails with ResourceExhausted if the queue is full, or so long that the job would spend half of
  // its time in it. `done` then never runs.
  absl::Status Submit(Job job);

  size_t queued() const;

 private:
  class Accepted;

  // Some of a job's calls.
  struct Share {
    std::shared_ptr<Accepted> accepted;
    std::span<Call> calls;
    double cost = 0;
  };

  // Sums over recent batches, older ones counting less.
  struct Pace {
    void Add(absl::Duration took, double answered);
    absl::Duration TimeFor(double work) const;

    absl::Duration time;
    double cost = 0;
  };

  absl::Time Now() const;

  // These need the mutex.
  absl::Status Admit(const Accepted& accepted) const;
  bool IsForSubmitter(const Accepted& accepted) const;
  double SliceCost() const;

  // Returns false when it is time to stop.
  bool AwaitWork();

  // Answers batches of ordinary jobs until none waits, or `allowed` has passed.
  void AnswerOrdinary(absl::Duration allowed);
  std::vector<Share> TakeOrdinary();
  void AnswerBatch(std::span<const Share> shares);

  // Answers a slice of the bulk job whose turn it is, if there is one.
  void AnswerSlice();
  Share TakeSlice();

  const Options options_;
  mutable std::mutex mutex_;  // Guards all below but the workers.
  std::condition_variable has_work_;
  std::deque<Share> ordinary_;
  std::deque<Share> bulk_;
  size_t queued_ = 0;
  size_t queued_in_half_ = 0;  // The calls that get only half of the queue.
  double ordinary_cost_ = 0;   // Of the ordinary jobs that wait or are being answered.
  Pace ordinary_pace_;
  Pace bulk_pace_;
  int submitters_ = 0;        // Those that are answering their own jobs.
  int awake_;                 // The workers that are not waiting for work.
  absl::Time last_answered_;  // When an ordinary batch last ended.

  bool stopping_ = false;
  std::vector<std::jthread> workers_;  // Last, so that they are joined first.
};

}  // namespace spare
