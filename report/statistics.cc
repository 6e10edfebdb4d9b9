#include "report/statistics.h"

#include <algorithm>
#include <cmath>

#include "boost/math/distributions/chi_squared.hpp"
#include "boost/math/distributions/students_t.hpp"

namespace spare {
namespace {

constexpr double kNormalQuantile = 1.959964;

// No events rule out an expected number above this.
constexpr double kMostForNone = 3.69;

// The degrees of freedom are Satterthwaite's.
Interval AroundLog(double value, double variance, double its_variance) {
  const double freedom = its_variance > 0 ? 2 * variance * variance / its_variance : 1e6;
  const double reach =
      boost::math::quantile(boost::math::students_t(std::clamp(freedom, 2.0, 1e6)), 0.975) *
      std::sqrt(variance);
  return {value, value * std::exp(-reach), value * std::exp(reach)};
}

}  // namespace

void Sample::Add(double value, double weight) {
  ++size_;
  positives_ += value > 0 ? 1 : 0;
  weight_ += weight;
  total_ += weight * value;
  const double squared = weight * weight;
  double power = 1;
  for (size_t i = 0; i < fourth_.size(); ++i, power *= value) {
    if (i < second_.size()) second_[i] += squared * power;
    fourth_[i] += squared * squared * power;
  }
}

Interval Sample::Rate() const {
  if (size_ == 0) return {0, 0, 1};
  const double rate = mean();
  const double pull = kNormalQuantile * kNormalQuantile * second_[0] / (weight_ * weight_);
  const double centre = (rate + pull / 2) / (1 + pull);
  const double reach = std::sqrt(pull * (std::max(rate * (1 - rate), 0.0) + pull / 4)) / (1 + pull);
  return {rate, std::clamp(centre - reach, 0.0, rate),
          std::max(std::min(centre + reach, 1.0), rate)};
}

std::array<double, 2> Sample::LogVariance() const {
  const double m = mean();
  const auto count = static_cast<double>(size_);
  const double squares = std::max(second_[2] - 2 * m * second_[1] + m * m * second_[0], 0.0);
  const double fourths =
      fourth_[4] -
      m * (4 * fourth_[3] - m * (6 * fourth_[2] - m * (4 * fourth_[1] - m * fourth_[0])));
  const double scale = total_ * total_;
  if (size_ == 1) return {1, 1};  // One visitor says next to nothing.
  const double variance = squares / scale * count / (count - 1);
  return {variance, std::max((fourths - squares * squares / count) / (scale * scale),
                             2 * variance * variance / (count - 1))};
}

Interval Sample::Mean() const {
  if (positives_ == 0) return {};
  const auto [variance, its_variance] = LogVariance();
  return AroundLog(mean(), variance, its_variance);
}

std::optional<Interval> Sample::LiftOver(const Sample& control) const {
  if (control.positives_ == 0 || size_ == 0) return std::nullopt;
  const auto [variance, its_variance] = control.LogVariance();
  Interval ratio;
  if (positives_ == 0) {
    const double expected =
        static_cast<double>(control.positives_ * size_) / static_cast<double>(control.size_);
    ratio.high = AroundLog(kMostForNone / expected, variance, its_variance).high;
  } else {
    const auto [own, its_own] = LogVariance();
    ratio = AroundLog(mean() / control.mean(), variance + own, its_variance + its_own);
  }
  return Interval{ratio.estimate - 1, ratio.low - 1, ratio.high - 1};
}

double ChanceOfSplit(std::span<const double> counts, std::span<const double> expected) {
  double statistic = 0;
  double freedom = -1;
  for (size_t i = 0; i < counts.size(); ++i) {
    if (expected[i] <= 0) continue;
    statistic += (counts[i] - expected[i]) * (counts[i] - expected[i]) / expected[i];
    ++freedom;
  }
  if (freedom < 1) return 1;
  return boost::math::cdf(boost::math::complement(boost::math::chi_squared(freedom), statistic));
}

}  // namespace spare
