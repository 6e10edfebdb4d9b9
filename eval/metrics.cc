#include "eval/metrics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <random>
#include <vector>

namespace spare {
namespace {

constexpr size_t kResamples = 400;
constexpr size_t kTail = kResamples / 40;  // 2.5% on each side.

// The number of examples, then their sums of hits, reciprocal ranks and discounted gains.
using Sums = std::array<double, 4>;

void Add(const Sums& more, double times, Sums& sums) {
  for (size_t i = 0; i < sums.size(); ++i) sums[i] += times * more[i];
}

std::vector<Sums> SumBySession(std::span<const Outcome> outcomes, int cutoff) {
  std::vector<Sums> sessions;
  for (size_t i = 0; i < outcomes.size(); ++i) {
    if (i == 0 || outcomes[i].session != outcomes[i - 1].session) sessions.emplace_back();
    const int rank = outcomes[i].rank;
    const bool hit = rank != Outcome::kMissed && rank <= cutoff;
    Add(hit ? Sums{1, 1, 1.0 / rank, 1 / std::log2(rank + 1)} : Sums{1}, 1, sessions.back());
  }
  return sessions;
}

// Sessions with equal sums are interchangeable, so a resample only needs how many of each kind it
// draws, which is multinomial. A large log has far fewer kinds than sessions.
std::array<Estimate, 3> Bootstrap(const std::vector<Sums>& sessions) {
  std::map<Sums, size_t> kinds;
  Sums total{};
  for (const Sums& sums : sessions) {
    ++kinds[sums];
    Add(sums, 1, total);
  }
  std::mt19937_64 random(sessions.size());
  std::vector<Sums> resamples(kResamples);
  for (Sums& resample : resamples) {
    size_t draws_left = sessions.size();
    size_t sessions_left = sessions.size();
    for (const auto& [sums, count] : kinds) {
      const double share = static_cast<double>(count) / static_cast<double>(sessions_left);
      const size_t draws = std::binomial_distribution<size_t>(draws_left, share)(random);
      Add(sums, static_cast<double>(draws), resample);
      draws_left -= draws;
      sessions_left -= count;
    }
  }

  std::array<Estimate, 3> estimates;
  for (size_t metric = 0; metric < estimates.size(); ++metric) {
    const auto mean = [&](const Sums& sums) { return sums[metric + 1] / sums[0]; };
    std::ranges::sort(resamples, {}, mean);
    estimates[metric] = {mean(total), mean(resamples[kTail]),
                         mean(resamples[kResamples - 1 - kTail])};
  }
  return estimates;
}

}  // namespace

Accuracy Summarise(std::span<const Outcome> outcomes, std::span<const int> cutoffs) {
  Accuracy accuracy = {.examples = outcomes.size()};
  for (const int cutoff : cutoffs) {
    const auto estimates =
        outcomes.empty() ? std::array<Estimate, 3>() : Bootstrap(SumBySession(outcomes, cutoff));
    accuracy.hit_rate[cutoff] = estimates[0];
    accuracy.mrr[cutoff] = estimates[1];
    accuracy.ndcg[cutoff] = estimates[2];
  }
  return accuracy;
}

Estimate MeanOf(std::span<const float> values) {
  if (values.empty()) return {};
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const float value : values) squares += (value - mean) * (value - mean);
  const double margin = 1.96 * std::sqrt(squares / std::max(count - 1, 1.0) / count);
  return {mean, mean - margin, mean + margin};
}

}  // namespace spare
