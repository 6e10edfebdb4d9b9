#include "server/batcher.h"

#include <algorithm>
#include <atomic>
#include <latch>
#include <utility>

#include "absl/time/clock.h"

namespace spare {

struct Batcher::Accepted {
  Accepted(Job given, absl::Time now)
      : job(std::move(given)), unanswered(job.calls.size()), time(now) {}

  void Answered(size_t calls) {
    if (unanswered.fetch_sub(calls) == calls) job.done(job.calls);
  }

  bool is_bulk() const { return job.calls.size() > 1; }

  Job job;
  std::atomic<size_t> unanswered;
  absl::Time time;
};

Batcher::Batcher(Options options) : options_(std::move(options)) {
  const auto cold = std::make_shared<std::latch>(options_.workers);
  for (int i = 0; i < options_.workers; ++i) {
    workers_.emplace_back([this, cold] {
      options_.warm_up();
      cold->count_down();
      for (auto shares = Take(); !shares.empty(); shares = Take())
        Answer(std::exchange(shares, {}));
    });
  }
  cold->wait();
}

Batcher::~Batcher() {
  const std::scoped_lock lock(mutex_);
  stopping_ = true;
  has_work_.notify_all();
}

absl::Time Batcher::Now() const { return options_.now ? options_.now() : absl::Now(); }

absl::Status Batcher::Submit(Job job) {
  auto accepted = std::make_shared<Accepted>(std::move(job), Now());
  const std::span<Call> calls = accepted->job.calls;
  if (calls.empty()) {
    accepted->Answered(0);
    return absl::OkStatus();
  }
  {
    const std::scoped_lock lock(mutex_);
    const bool is_bulk = accepted->is_bulk();
    if (queued_ + calls.size() > options_.max_queued ||
        (is_bulk && queued_in_bulk_ + calls.size() > options_.max_queued / 2)) {
      return absl::ResourceExhaustedError("the server's queue is full");
    }
    // Were all admitted, each would be answered just too late.
    if (in_one_turn_ > 0 && recent_calls_ > 0) {
      const absl::Duration wait = recent_time_ * (static_cast<double>(in_flight_ + in_one_turn_) /
                                                  recent_calls_ / options_.workers);
      if (accepted->time + 2 * wait > accepted->job.deadline)
        return absl::ResourceExhaustedError("the server's queue is too long for this deadline");
    }
    queued_ += calls.size();
    queued_in_bulk_ += is_bulk ? calls.size() : 0;
    in_one_turn_ += std::min(calls.size(), options_.max_batch);
    queue_.push_back({std::move(accepted), calls});
  }
  has_work_.notify_one();
  return absl::OkStatus();
}

size_t Batcher::queued() const {
  const std::scoped_lock lock(mutex_);
  return queued_;
}

std::vector<Batcher::Share> Batcher::Take() {
  std::unique_lock lock(mutex_);
  has_work_.wait(lock, [&] { return !queue_.empty() || stopping_; });
  std::vector<Share> shares;
  for (size_t room = options_.max_batch; room > 0 && !queue_.empty();) {
    Share share = std::move(queue_.front());
    queue_.pop_front();
    in_one_turn_ -= std::min(share.calls.size(), options_.max_batch);
    if (share.calls.size() > room) {
      queue_.push_back({share.accepted, share.calls.subspan(room)});
      in_one_turn_ += std::min(share.calls.size() - room, options_.max_batch);
      share.calls = share.calls.first(room);
    }
    room -= share.calls.size();
    queued_ -= share.calls.size();
    in_flight_ += share.calls.size();
    queued_in_bulk_ -= share.accepted->is_bulk() ? share.calls.size() : 0;
    shares.push_back(std::move(share));
  }
  if (!queue_.empty()) has_work_.notify_one();
  return shares;
}

void Batcher::Answer(std::span<const Share> shares) {
  const absl::Time start = Now();
  std::vector<Call> batch;
  std::vector<Call*> originals;
  absl::Time oldest = start;
  for (const auto& [accepted, calls] : shares) {
    const bool is_late = accepted->job.deadline <= start;
    if (is_late || accepted->job.is_abandoned()) {
      for (Call& call : calls)
        call.status = is_late ? absl::DeadlineExceededError("the deadline passed in the queue")
                              : absl::CancelledError("the caller has gone");
      continue;
    }
    oldest = std::min(oldest, accepted->time);
    for (Call& call : calls) {
      batch.push_back(call);
      originals.push_back(&call);
    }
  }
  if (!batch.empty()) options_.answer(batch, start - oldest);
  for (size_t i = 0; i < batch.size(); ++i) originals[i]->status = std::move(batch[i].status);
  for (const auto& [accepted, calls] : shares) accepted->Answered(calls.size());

  constexpr double kMemory = 0.9;
  const std::scoped_lock lock(mutex_);
  for (const Share& share : shares) in_flight_ -= share.calls.size();
  recent_time_ = kMemory * recent_time_ + (Now() - start);
  recent_calls_ = kMemory * recent_calls_ + static_cast<double>(batch.size());
}

}  // namespace spare
