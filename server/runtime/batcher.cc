#include "server/runtime/batcher.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <latch>
#include <utility>

#include "absl/time/clock.h"
#include "core/status.h"

namespace spare {
namespace {

// A slice is cut to about this long, since one search for all of its calls is a single step.
constexpr absl::Duration kSliceTime = absl::Milliseconds(40);

// Bulk work goes on for at least this long before it gives way. Ordinary jobs then get up to three
// times as long as it had, so neither kind can starve the other.
constexpr absl::Duration kLeastStep = absl::Milliseconds(2);
constexpr int kOrdinaryShare = 3;

}  // namespace

class Batcher::Accepted {
 public:
  Accepted(Job given, absl::Time now, double max_batch)
      : job(std::move(given)), time(now), unfinished_(job.calls.size()) {
    for (const Call& call : job.calls) cost += call.cost;
    is_bulk = cost > max_batch / 2;
  }

  bool gets_half_of_queue() const { return is_bulk || job.calls.size() > 1; }

  // Why work on the job must stop, if it must.
  absl::Status Check(absl::Time now) {
    return End(job.deadline <= now  ? absl::DeadlineExceededError("the deadline has passed")
               : job.is_abandoned() ? absl::CancelledError("the caller has gone")
                                    : absl::OkStatus());
  }

  // Ends the job unless `status` is OK, and returns what first ended it.
  absl::Status End(const absl::Status& status = absl::OkStatus()) {
    const std::scoped_lock lock(mutex_);
    status_.Update(status);
    return status_;
  }

  void Deliver(std::span<Call> calls, Checkpoint checkpoint) {
    End(job.deliver(calls.data() - job.calls.data(), calls, checkpoint)).IgnoreError();
  }

  void Finish(size_t calls) {
    if (unfinished_.fetch_sub(calls) == calls) job.done(End(), job.calls);
  }

  Job job;
  absl::Time time;
  double cost = 0;
  bool is_bulk = false;

 private:
  std::atomic<size_t> unfinished_;
  std::mutex mutex_;
  absl::Status status_;
};

void Batcher::Pace::Add(absl::Duration took, double answered) {
  constexpr double kMemory = 0.9;
  time = kMemory * time + took;
  cost = kMemory * cost + answered;
}

absl::Duration Batcher::Pace::TimeFor(double work) const {
  return cost > 0 ? time * (work / cost) : absl::ZeroDuration();
}

Batcher::Batcher(Options options) : options_(std::move(options)), awake_(options_.workers) {
  const auto cold = std::make_shared<std::latch>(options_.workers);
  for (int i = 0; i < options_.workers; ++i) {
    workers_.emplace_back([this, cold] {
      options_.warm_up();
      cold->count_down();
      for (absl::Duration bulk_time; AwaitWork();) {
        AnswerOrdinary(kOrdinaryShare * bulk_time);
        const absl::Time start = Now();
        AnswerSlice();
        bulk_time = std::min(Now() - start, kSliceTime);
      }
    });
  }
  cold->wait();
}

Batcher::~Batcher() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  has_work_.notify_all();
  has_work_.wait(lock, [&] { return submitters_ == 0; });
}

absl::Time Batcher::Now() const { return options_.now ? options_.now() : absl::Now(); }

absl::Status Batcher::Submit(Job job) {
  auto accepted = std::make_shared<Accepted>(std::move(job), Now(), options_.max_batch);
  const std::span<Call> calls = accepted->job.calls;
  if (calls.empty()) {
    accepted->Finish(0);
    return absl::OkStatus();
  }
  {
    std::unique_lock lock(mutex_);
    SPARE_RETURN_IF_ERROR(Admit(*accepted));
    const double cost = accepted->cost;
    if (IsForSubmitter(*accepted)) {
      ++submitters_;
      ordinary_cost_ += cost;
      lock.unlock();
      AnswerBatch(std::array{Share{std::move(accepted), calls, cost}});
      lock.lock();
      --submitters_;
      if (stopping_) has_work_.notify_all();
      return absl::OkStatus();
    }
    queued_ += calls.size();
    if (accepted->gets_half_of_queue()) queued_in_half_ += calls.size();
    if (!accepted->is_bulk) ordinary_cost_ += cost;
    std::deque<Share>& queue = accepted->is_bulk ? bulk_ : ordinary_;
    queue.push_back({std::move(accepted), calls, cost});
  }
  has_work_.notify_one();
  return absl::OkStatus();
}

absl::Status Batcher::Admit(const Accepted& accepted) const {
  const size_t calls = accepted.job.calls.size();
  if (queued_ + calls > options_.max_queued ||
      (accepted.gets_half_of_queue() && queued_in_half_ + calls > options_.max_queued / 2)) {
    return absl::ResourceExhaustedError("the server's queue is full");
  }
  // Were all admitted, each would be answered just too late.
  absl::Duration wait;
  if (!ordinary_.empty()) wait = ordinary_pace_.TimeFor(ordinary_cost_);
  if (accepted.is_bulk) wait += bulk_pace_.TimeFor(static_cast<double>(bulk_.size()) * SliceCost());
  wait /= options_.workers;
  if (wait > absl::ZeroDuration() && accepted.time + 2 * wait > accepted.job.deadline)
    return absl::ResourceExhaustedError("the server's queue is too long for this deadline");
  if (!accepted.is_bulk && wait > accepted.job.max_wait)
    return absl::ResourceExhaustedError("the server's queue is too long");
  return absl::OkStatus();
}

// Calls that wait in a transport cannot be seen here, but they arrive straight after each other.
// Those must join the queue, where they are batched, and shed if need be.
bool Batcher::IsForSubmitter(const Accepted& accepted) const {
  if (accepted.is_bulk || queued_ > 0 || awake_ + submitters_ >= options_.workers) return false;
  const absl::Duration time = ordinary_pace_.TimeFor(accepted.cost);
  return ordinary_pace_.cost > 0 && time < options_.quick &&
         (accepted.time - last_answered_) * options_.workers > time;
}

double Batcher::SliceCost() const {
  // Until the pace is known, a catalogue may be so large that a whole batch would take too long.
  if (bulk_pace_.cost == 0) return options_.max_batch / 8;
  return std::min(absl::FDivDuration(kSliceTime, bulk_pace_.TimeFor(1)), options_.max_batch);
}

size_t Batcher::queued() const {
  const std::scoped_lock lock(mutex_);
  return queued_;
}

bool Batcher::AwaitWork() {
  std::unique_lock lock(mutex_);
  --awake_;
  has_work_.wait(lock, [&] { return queued_ > 0 || stopping_; });
  ++awake_;
  return queued_ > 0;
}

void Batcher::AnswerOrdinary(absl::Duration allowed) {
  const absl::Time end = Now() + allowed;
  do {
    const std::vector<Share> shares = TakeOrdinary();
    if (shares.empty()) return;
    AnswerBatch(shares);
  } while (Now() < end);
}

std::vector<Batcher::Share> Batcher::TakeOrdinary() {
  const std::scoped_lock lock(mutex_);
  std::vector<Share> shares;
  for (double room = options_.max_batch; !ordinary_.empty() && ordinary_.front().cost <= room;) {
    const Share& share = shares.emplace_back(std::move(ordinary_.front()));
    ordinary_.pop_front();
    room -= share.cost;
    queued_ -= share.calls.size();
    if (share.accepted->gets_half_of_queue()) queued_in_half_ -= share.calls.size();
  }
  if (!shares.empty() && queued_ > 0) has_work_.notify_one();
  return shares;
}

void Batcher::AnswerBatch(std::span<const Share> shares) {
  const absl::Time start = Now();
  std::vector<const Share*> live;
  std::vector<Call*> batch;
  double taken = 0;
  double answered = 0;
  for (const Share& share : shares) {
    taken += share.cost;
    if (!share.accepted->Check(start).ok()) continue;
    answered += share.cost;
    live.push_back(&share);
    for (Call& call : share.calls) batch.push_back(&call);
  }
  if (!batch.empty()) {
    options_.answer(batch, NeverStop);
    options_.observe(batch, start - live.front()->accepted->time, Now() - start);
  }
  for (const Share* share : live) share->accepted->Deliver(share->calls, NeverStop);
  for (const Share& share : shares) share.accepted->Finish(share.calls.size());

  const std::scoped_lock lock(mutex_);
  ordinary_cost_ -= taken;
  last_answered_ = Now();
  ordinary_pace_.Add(last_answered_ - start, answered);
}

Batcher::Share Batcher::TakeSlice() {
  const std::scoped_lock lock(mutex_);
  if (bulk_.empty()) return {};
  Share rest = std::move(bulk_.front());
  bulk_.pop_front();
  // All that is left of a job that has ended goes at once.
  const double room = rest.accepted->End().ok() ? SliceCost() : HUGE_VAL;
  size_t count = 1;
  double cost = rest.calls.front().cost;
  while (count < rest.calls.size() && cost + rest.calls[count].cost <= room)
    cost += rest.calls[count++].cost;
  Share slice = {rest.accepted, rest.calls.first(count), cost};
  rest.calls = rest.calls.subspan(count);
  if (!rest.calls.empty()) bulk_.push_back(std::move(rest));
  queued_ -= count;
  queued_in_half_ -= count;
  if (queued_ > 0) has_work_.notify_one();
  return slice;
}

void Batcher::AnswerSlice() {
  const Share slice = TakeSlice();
  if (slice.accepted == nullptr) return;
  Accepted& accepted = *slice.accepted;
  const absl::Time start = Now();
  absl::Time resumed = start;
  absl::Duration given_away;
  absl::Status status = accepted.Check(start);
  const auto checkpoint = [&] {
    const absl::Time paused = Now();
    if (!status.ok() || paused - resumed < kLeastStep) return status;
    AnswerOrdinary(kOrdinaryShare * (paused - resumed));
    resumed = Now();
    given_away += resumed - paused;
    return status = accepted.Check(resumed);
  };
  const std::vector<Call*> calls = PointersTo(slice.calls);
  if (status.ok()) options_.answer(calls, checkpoint);
  if (status.ok()) {
    options_.observe(calls, start - accepted.time, Now() - start - given_away);
    accepted.Deliver(slice.calls, checkpoint);
    const std::scoped_lock lock(mutex_);
    bulk_pace_.Add(Now() - start - given_away, slice.cost);
  }
  accepted.Finish(slice.calls.size());
}

}  // namespace spare
