// Simulated experiments, in which the truth is known.

#include "report/statistics.h"

#include <cmath>
#include <random>

#include "gtest/gtest.h"

namespace spare {
namespace {

struct Design {
  int control_visitors;
  int visitors;
  double skew;  // The standard deviation of an order's logarithm.
  double more_buyers = 0;
  double larger_orders = 0;
};

constexpr double kBuyers = 0.03;

Sample Simulate(int visitors, double buyers, double log_order, double skew,
                std::mt19937_64& random) {
  Sample revenue;
  std::lognormal_distribution<double> order(log_order, skew);
  const int bought = std::binomial_distribution(visitors, buyers)(random);
  for (int i = 0; i < visitors; ++i) revenue.Add(i < bought ? order(random) : 0);
  return revenue;
}

class Experiments : public testing::TestWithParam<Design> {};

TEST_P(Experiments, TheIntervalMissesTheTrueLiftOneTimeInTwenty) {
  constexpr int kExperiments = 2000;
  const auto [control_visitors, visitors, skew, more_buyers, larger_orders] = GetParam();
  const double truth = (1 + more_buyers) * (1 + larger_orders) - 1;
  std::mt19937_64 random(1);
  int missed = 0;
  for (int i = 0; i < kExperiments; ++i) {
    const Sample control = Simulate(control_visitors, kBuyers, 4, skew, random);
    const Sample arm = Simulate(visitors, kBuyers * (1 + more_buyers),
                                4 + std::log1p(larger_orders), skew, random);
    const Interval lift = arm.LiftOver(control).value_or(Interval{NAN, NAN, NAN});
    missed += lift.low <= truth && truth <= lift.high ? 0 : 1;
  }
  RecordProperty("missed_in_2000", missed);
  EXPECT_GE(missed, 0.03 * kExperiments);
  EXPECT_LE(missed, 0.07 * kExperiments);
}

INSTANTIATE_TEST_SUITE_P(Skewed, Experiments,
                         testing::Values(Design{2000, 2000, 1}, Design{2000, 2000, 1.5},
                                         Design{10000, 10000, 1.5}, Design{18000, 2000, 1},
                                         Design{5000, 5000, 1, 0.2},
                                         Design{5000, 5000, 1.5, -0.1, 0.5}));

TEST(Sample, GivesWilsonsInterval) {
  Sample sample;
  for (int i = 0; i < 263; ++i) sample.Add(i < 81 ? 1 : 0, 2);
  EXPECT_NEAR(sample.Rate().low, 0.2553, 1e-4);  // Newcombe's example, of 1998.
  EXPECT_NEAR(sample.Rate().high, 0.3662, 1e-4);
}

TEST(Sample, HasNoLiftOverNothingAndAFiniteOneForFewBuyers) {
  Sample none;
  Sample one;
  for (int i = 0; i < 100; ++i) {
    none.Add(0);
    one.Add(i == 0 ? 30 : 0);
  }
  EXPECT_EQ(one.LiftOver(none), std::nullopt);
  for (const Sample* arm : {&none, &one}) {
    const Interval lift = arm->LiftOver(one).value_or(Interval());
    EXPECT_TRUE(lift.low < 0 && lift.high > 0 && std::isfinite(lift.high));
  }
}

TEST(ChanceOfSplit, IsThatOfTheChiSquaredTable) {
  EXPECT_NEAR(ChanceOfSplit(std::array{5098.0, 4902.0, 0.0}, std::array{5000.0, 5000.0, 0.0}), 0.05,
              1e-3);
}

}  // namespace
}  // namespace spare
