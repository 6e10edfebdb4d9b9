#include "server/batcher.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "absl/synchronization/blocking_counter.h"
#include "absl/time/clock.h"

namespace spare {

struct Batcher::Accepted {
  explicit Accepted(Job given) : job(std::move(given)), unanswered(job.calls.size()) {}

  void Answered(size_t calls) {
    if (unanswered.fetch_sub(calls) == calls) job.done(job.calls);
  }

  Job job;
  std::atomic<size_t> unanswered;
  absl::Time time = absl::Now();
};

Batcher::Batcher(Options options) : options_(std::move(options)) {
  absl::BlockingCounter cold(options_.workers);
  for (int i = 0; i < options_.workers; ++i) {
    workers_.emplace_back([this, &cold] {
      options_.warm_up();
      cold.DecrementCount();
      for (auto shares = Take(); !shares.empty(); shares = Take()) Answer(shares);
    });
  }
  cold.Wait();
}

Batcher::~Batcher() {
  const absl::MutexLock lock(mutex_);
  stopping_ = true;
  has_work_.SignalAll();
}

absl::Status Batcher::Submit(Job job) {
  auto accepted = std::make_shared<Accepted>(std::move(job));
  const std::span<Call> calls = accepted->job.calls;
  if (calls.empty()) {
    accepted->Answered(0);
    return absl::OkStatus();
  }
  const absl::MutexLock lock(mutex_);
  if (queued_ + calls.size() > options_.max_queued) {
    return absl::ResourceExhaustedError("the server's queue is full");
  }
  queued_ += calls.size();
  queue_.push_back({std::move(accepted), calls});
  has_work_.Signal();
  return absl::OkStatus();
}

size_t Batcher::queued() const {
  const absl::MutexLock lock(mutex_);
  return queued_;
}

std::vector<Batcher::Share> Batcher::Take() {
  const absl::MutexLock lock(mutex_);
  while (queue_.empty() && !stopping_) has_work_.Wait(&mutex_);
  std::vector<Share> shares;
  for (size_t room = options_.max_batch; room > 0 && !queue_.empty();) {
    Share share = std::move(queue_.front());
    queue_.pop_front();
    if (share.calls.size() > room) {
      queue_.push_back({share.accepted, share.calls.subspan(room)});
      share.calls = share.calls.first(room);
    }
    room -= share.calls.size();
    queued_ -= share.calls.size();
    shares.push_back(std::move(share));
  }
  if (!queue_.empty()) has_work_.Signal();
  return shares;
}

void Batcher::Answer(std::span<const Share> shares) const {
  std::vector<Call> batch;
  std::vector<Call*> originals;
  absl::Time oldest = absl::InfiniteFuture();
  for (const auto& [accepted, calls] : shares) {
    if (accepted->job.is_abandoned()) {
      for (Call& call : calls) call.status = absl::CancelledError("the caller has gone");
      continue;
    }
    oldest = std::min(oldest, accepted->time);
    for (Call& call : calls) {
      batch.push_back(call);
      originals.push_back(&call);
    }
  }
  if (!batch.empty()) options_.answer(batch, absl::Now() - oldest);
  for (size_t i = 0; i < batch.size(); ++i) originals[i]->status = std::move(batch[i].status);
  for (const auto& [accepted, calls] : shares) accepted->Answered(calls.size());
}

}  // namespace spare
