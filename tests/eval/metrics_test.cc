#include "eval/metrics.h"

#include <array>
#include <cmath>
#include <vector>

#include "gtest/gtest.h"

namespace spare {
namespace {

TEST(Metrics, MatchSumsWorkedOnPaper) {
  const std::vector<Outcome> outcomes = {{0, 1}, {0, 3}, {1, Outcome::kMissed}, {2, 7}};
  const Accuracy accuracy = Summarise(outcomes, std::array{3, 10});
  EXPECT_EQ(accuracy.examples, 4);
  EXPECT_DOUBLE_EQ(accuracy.hit_rate.at(3).mean, 0.5);
  EXPECT_DOUBLE_EQ(accuracy.hit_rate.at(10).mean, 0.75);
  EXPECT_DOUBLE_EQ(accuracy.mrr.at(3).mean, (1 + 1.0 / 3) / 4);
  EXPECT_DOUBLE_EQ(accuracy.mrr.at(10).mean, (1 + 1.0 / 3 + 1.0 / 7) / 4);
  EXPECT_DOUBLE_EQ(accuracy.ndcg.at(10).mean, (1 + 1.0 / 2 + 1.0 / 3) / 4);
}

// Copies of an example within a session add no information, so they must not narrow the interval.
TEST(Metrics, IntervalsFollowSessionsAndNotExamples) {
  const double expected = 1.96 * std::sqrt(0.3 * 0.7 / 2000);
  for (const size_t copies : {1, 10}) {
    std::vector<Outcome> outcomes;
    for (uint32_t s = 0; s < 2000; ++s)
      outcomes.insert(outcomes.end(), copies, {s, s % 10 < 3 ? 1 : Outcome::kMissed});
    const Estimate hit_rate = Summarise(outcomes, std::array{20}).hit_rate.at(20);
    EXPECT_NEAR(hit_rate.low, 0.3 - expected, expected / 4);
    EXPECT_NEAR(hit_rate.high, 0.3 + expected, expected / 4);
  }
}

}  // namespace
}  // namespace spare
