#include "server/runtime/batcher.h"

#include <atomic>
#include <latch>

#include "tests/support/support.h"

namespace spare {
namespace {

using testing::ElementsAre;

std::vector<Call> CallsCosting(double cost, size_t count) {
  Call call;
  call.cost = cost;
  return {count, call};
}

// One worker, which is held in its first batch until the test lets it go.
class HeldBatcher : public testing::Test {
 protected:
  void SetUp() override {
    batcher_ = std::make_unique<Batcher>(
        Batcher::Options{.max_batch = 4,
                         .max_queued = 24,
                         .answer =
                             [this](Calls calls, Checkpoint) {
                               sizes_.push_back(calls.size());
                               if (sizes_.size() == 1) busy_.count_down();
                               released_.wait();
                             },
                         .now = [this] { return absl::FromUnixSeconds(seconds_); }});
    ASSERT_OK(Submit("first", 1));
    busy_.wait();
  }

  absl::Status Submit(const std::string& name, size_t calls, bool abandoned = false,
                      absl::Time deadline = absl::InfiniteFuture(), double cost = 1) {
    return batcher_->Submit({.calls = CallsCosting(cost, calls),
                             .deadline = deadline,
                             .is_abandoned = [abandoned] { return abandoned; },
                             .done =
                                 [this, name](const absl::Status& status, auto /*calls*/) {
                                   finished_.push_back(status.ok() ? name : name + " failed");
                                 }});
  }

  void Drain() {
    released_.count_down();
    batcher_.reset();
  }

  std::atomic<int> seconds_ = 0;
  std::latch busy_{1};
  std::latch released_{1};
  std::vector<size_t> sizes_;
  Ids finished_;
  std::unique_ptr<Batcher> batcher_;
};

TEST(Batcher, TheSubmitterAnswersOnlyAQuickJobThatComesAfterAPause) {
  std::atomic<int> now = 0;
  std::atomic<std::thread::id> answered_on;
  Batcher batcher({.answer =
                       [&](Calls, Checkpoint) {
                         answered_on = std::this_thread::get_id();
                         ++now;
                       },
                   .now = [&] { return absl::FromUnixSeconds(now); },
                   .quick = absl::Seconds(5)});
  const auto is_answered_here = [&](int pause, double cost = 1) {
    now += pause;
    const auto done = std::make_shared<std::latch>(1);
    const absl::Status status = batcher.Submit(
        {.calls = CallsCosting(cost, 1), .done = [done](auto&&...) { done->count_down(); }});
    EXPECT_EQ(status, absl::OkStatus());
    done->wait();
    return answered_on == std::this_thread::get_id();
  };
  EXPECT_FALSE(is_answered_here(10));                       // The pace is not known yet.
  while (!is_answered_here(10)) std::this_thread::yield();  // Until the worker has gone to sleep.
  EXPECT_TRUE(is_answered_here(10));
  EXPECT_FALSE(is_answered_here(0));
  while (!is_answered_here(10)) std::this_thread::yield();
  EXPECT_FALSE(is_answered_here(10, 8));
}

TEST_F(HeldBatcher, CallsThatWaitShareABatchAndAreFinishedBeforeItStops) {
  for (const char* name : {"a", "b", "c"}) ASSERT_OK(Submit(name, 1));
  EXPECT_EQ(batcher_->queued(), 3);
  Drain();
  EXPECT_THAT(sizes_, ElementsAre(1, 3));
  EXPECT_THAT(finished_, ElementsAre("first", "a", "b", "c"));
}

TEST_F(HeldBatcher, ALargeJobLetsASmallOnePass) {
  ASSERT_OK(Submit("large", 10));
  ASSERT_OK(Submit("small", 1));
  Drain();
  EXPECT_THAT(sizes_, ElementsAre(1, 1, 1, 4, 4, 1));  // The first slice only finds the pace.
  EXPECT_THAT(finished_, ElementsAre("first", "small", "large"));
}

TEST_F(HeldBatcher, BatchesAndSlicesAreCutByCost) {
  for (const char* name : {"a", "b", "c"})
    ASSERT_OK(Submit(name, 1, false, absl::InfiniteFuture(), 2));
  ASSERT_OK(Submit("costly", 3, false, absl::InfiniteFuture(), 100));
  Drain();
  EXPECT_THAT(sizes_, ElementsAre(1, 1, 2, 1, 1, 1));
  EXPECT_THAT(finished_, ElementsAre("first", "a", "b", "c", "costly"));
}

TEST_F(HeldBatcher, AbandonedCallsAreNotAnswered) {
  ASSERT_OK(Submit("gone", 2, true));
  ASSERT_OK(Submit("here", 1));
  Drain();
  EXPECT_THAT(sizes_, ElementsAre(1, 1));
  EXPECT_THAT(finished_, ElementsAre("first", "gone failed", "here"));
}

TEST_F(HeldBatcher, ExpiredCallsAreNotAnswered) {
  ASSERT_OK(Submit("late", 2, false, absl::FromUnixSeconds(5)));
  ASSERT_OK(Submit("in time", 1, false, absl::FromUnixSeconds(7)));
  seconds_ = 6;
  Drain();
  EXPECT_THAT(sizes_, ElementsAre(1, 1));
  EXPECT_THAT(finished_, ElementsAre("first", "late failed", "in time"));
}

TEST_F(HeldBatcher, AFullQueueRefusesAtOnceAndLargeJobsFillOnlyHalf) {
  const auto is_full = FailsWith(absl::StatusCode::kResourceExhausted, "full");
  ASSERT_OK(Submit("large", 12));
  EXPECT_THAT(Submit("another", 2), is_full);
  for (int i = 0; i < 12; ++i) ASSERT_OK(Submit("small", 1));
  EXPECT_THAT(Submit("extra", 1), is_full);
  Drain();
  EXPECT_EQ(finished_.size(), 14);
}

// The first batch takes a second on a clock that the worker moves.
TEST(Batcher, ACallThatWouldWaitTooLongIsRefused) {
  std::atomic<int> seconds = 0;
  std::latch busy(1);
  std::latch released(1);
  Batcher batcher({.answer =
                       [&](Calls, Checkpoint) {
                         if (++seconds != 2) return;
                         busy.count_down();
                         released.wait();
                       },
                   .now = [&] { return absl::FromUnixSeconds(seconds); }});
  const auto submit = [&](absl::Duration allowed, absl::Duration max_wait = absl::Hours(1)) {
    return batcher.Submit({.calls = {Call()},
                           .deadline = absl::FromUnixSeconds(seconds) + allowed,
                           .max_wait = max_wait,
                           .done = [](const auto&...) {}});
  };
  ASSERT_OK(submit(absl::Hours(1)));
  while (seconds == 0) std::this_thread::yield();
  ASSERT_OK(submit(absl::Hours(1)));
  busy.wait();
  for (int i = 0; i < 3; ++i) EXPECT_TRUE(submit(absl::Hours(1)).ok());
  // One is being answered, and three wait.
  const auto is_shed = FailsWith(absl::StatusCode::kResourceExhausted, "too long");
  EXPECT_THAT(submit(absl::Seconds(7)), is_shed);
  EXPECT_THAT(submit(absl::Hours(1), absl::Seconds(3)), is_shed);
  EXPECT_TRUE(submit(absl::Seconds(9), absl::Seconds(5)).ok());
  released.count_down();
}

// The costly call has a hundred steps of a second each.
TEST(Batcher, ACostlyCallGivesWayAtItsStepsAndStopsAtItsDeadline) {
  std::atomic<int> seconds = 0;
  Ids finished;
  const auto job = [&](const std::string& name, double cost) {
    return Batcher::Job{
        .calls = CallsCosting(cost, 2),
        .deadline = absl::FromUnixSeconds(10),
        .done = [&, name](const absl::Status& status, auto /*calls*/) {
          finished.push_back(absl::StrCat(name, " ", absl::StatusCodeToString(status.code()),
                                          " at ", seconds.load()));
        }};
  };
  std::function<absl::Status(Batcher::Job)> submit;
  const auto answer = [&](Calls calls, Checkpoint checkpoint) {
    for (int step = 0; step < 100 && calls.front()->cost > 1 && checkpoint().ok(); ++step) {
      if (++seconds != 3) continue;
      ASSERT_OK(submit(job("ordinary", 1)));
    }
  };
  {
    Batcher batcher({.answer = answer, .now = [&] { return absl::FromUnixSeconds(seconds); }});
    submit = std::bind_front(&Batcher::Submit, &batcher);
    ASSERT_OK(submit(job("costly", 1000)));
    while (seconds < 10) std::this_thread::yield();
  }
  EXPECT_THAT(finished, ElementsAre("ordinary OK at 3", "costly DEADLINE_EXCEEDED at 10"));
}

TEST(Batcher, EveryWorkerHasWarmedUpWhenItIsMade) {
  std::latch together(3);
  std::atomic<int> warm = 0;
  const Batcher batcher({.workers = 3, .warm_up = [&] {
                           together.arrive_and_wait();
                           ++warm;
                         }});
  EXPECT_EQ(warm, 3);
}

}  // namespace
}  // namespace spare
