#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>

// Estimates over visitors, with 95% intervals.
namespace spare {

struct Interval {
  double estimate = 0;
  double low = 0;
  double high = 0;
};

// One figure, not negative, of each visitor in a group. A visitor's weight is the inverse of the
// chance of being in the group, so that a change of the arms' shares does not bias a comparison.
class Sample {
 public:
  void Add(double value, double weight = 1);

  size_t size() const { return size_; }
  size_t positives() const { return positives_; }
  double mean() const { return size_ == 0 ? 0 : total_ / weight_; }

  // For values of 0 and 1: Wilson's interval.
  Interval Rate() const;

  // For amounts: Student's interval for the logarithm of the mean, which is skewed as they are.
  Interval Mean() const;

  // The ratio of the means, less 1, in the same way. Nothing if the control's mean is 0.
  std::optional<Interval> LiftOver(const Sample& control) const;

 private:
  // The variance of the logarithm of the mean, and the variance of that estimate. A few large
  // orders make the second large, which gives Student's distribution few degrees of freedom.
  std::array<double, 2> LogVariance() const;

  size_t size_ = 0;
  size_t positives_ = 0;
  double weight_ = 0;
  double total_ = 0;

  // Sums of the values' powers from 0 up, times the second and the fourth power of the weight.
  std::array<double, 3> second_ = {};
  std::array<double, 5> fourth_ = {};
};

// The chance of counts at least this far from those expected, by Pearson's chi-squared test.
double ChanceOfSplit(std::span<const double> counts, std::span<const double> expected);

}  // namespace spare
