#include "server/batcher.h"

#include <atomic>
#include <latch>

#include "tests/support/support.h"

namespace spare {
namespace {

using testing::ElementsAre;

// One worker, which is held in its first batch until the test lets it go.
class HeldBatcher : public testing::Test {
 protected:
  void SetUp() override {
    batcher_ = std::make_unique<Batcher>(
        Batcher::Options{.max_batch = 4,
                         .max_queued = 24,
                         .answer =
                             [this](std::span<Call> calls, absl::Duration) {
                               sizes_.push_back(calls.size());
                               if (sizes_.size() == 1) busy_.count_down();
                               released_.wait();
                             },
                         .now = [this] { return absl::FromUnixSeconds(seconds_); }});
    ASSERT_OK(Submit("first", 1));
    busy_.wait();
  }

  absl::Status Submit(const std::string& name, size_t calls, bool abandoned = false,
                      absl::Time deadline = absl::InfiniteFuture()) {
    return batcher_->Submit({.calls = std::vector<Call>(calls),
                             .deadline = deadline,
                             .is_abandoned = [abandoned] { return abandoned; },
                             .done =
                                 [this, name](std::span<const Call> done) {
                                   finished_.push_back(done.back().status.ok() ? name
                                                                               : name + " failed");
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
  EXPECT_THAT(sizes_, ElementsAre(1, 4, 4, 3));
  EXPECT_THAT(finished_, ElementsAre("first", "small", "large"));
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

// Each call takes a second on a clock that the worker moves.
TEST(Batcher, ACallThatWouldWaitHalfOfItsTimeIsRefused) {
  std::atomic<int> seconds = 0;
  std::latch busy(1);
  std::latch released(1);
  Batcher batcher({.max_batch = 1,
                   .answer =
                       [&](std::span<Call>, absl::Duration) {
                         if (++seconds != 2) return;
                         busy.count_down();
                         released.wait();
                       },
                   .now = [&] { return absl::FromUnixSeconds(seconds); }});
  const auto submit = [&](absl::Duration allowed) {
    return batcher.Submit({.calls = {Call()},
                           .deadline = absl::FromUnixSeconds(seconds) + allowed,
                           .done = [](auto) {}});
  };
  for (int i = 0; i < 5; ++i) EXPECT_TRUE(submit(absl::Hours(1)).ok());
  busy.wait();  // One is being answered, and three wait.
  EXPECT_THAT(submit(absl::Seconds(7)),
              FailsWith(absl::StatusCode::kResourceExhausted, "deadline"));
  EXPECT_TRUE(submit(absl::Seconds(9)).ok());
  released.count_down();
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
