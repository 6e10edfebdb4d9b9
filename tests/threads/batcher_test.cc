#include "server/batcher.h"

#include <atomic>
#include <latch>

#include "absl/synchronization/notification.h"
#include "tests/support/support.h"

namespace spare {
namespace {

using testing::ElementsAre;

// One worker, which is held in its first batch until the test lets it go.
class HeldBatcher : public testing::Test {
 protected:
  void SetUp() override {
    batcher_ = std::make_unique<Batcher>(Batcher::Options{
        .max_batch = 4, .max_queued = 12, .answer = [this](std::span<Call> calls, absl::Duration) {
          sizes_.push_back(calls.size());
          if (sizes_.size() == 1) busy_.Notify();
          released_.WaitForNotification();
        }});
    ASSERT_OK(Submit("first", 1));
    busy_.WaitForNotification();
  }

  absl::Status Submit(const std::string& name, size_t calls, bool abandoned = false) {
    return batcher_->Submit({.calls = std::vector<Call>(calls),
                             .is_abandoned = [abandoned] { return abandoned; },
                             .done =
                                 [this, name](std::span<const Call> done) {
                                   finished_.push_back(done.back().status.ok() ? name
                                                                               : name + " failed");
                                 }});
  }

  void Drain() {
    released_.Notify();
    batcher_.reset();
  }

  absl::Notification busy_;
  absl::Notification released_;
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

TEST_F(HeldBatcher, AFullQueueRefusesAtOnce) {
  ASSERT_OK(Submit("fits", 12));
  EXPECT_THAT(Submit("extra", 1), FailsWith(absl::StatusCode::kResourceExhausted, "full"));
  Drain();
  EXPECT_THAT(finished_, ElementsAre("first", "fits"));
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
