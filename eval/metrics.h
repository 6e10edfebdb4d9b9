#pragma once

#include <cstdint>
#include <map>
#include <span>

namespace spare {

// Where one example's target stood in the reply.
struct Outcome {
  static constexpr int kMissed = 0;

  uint32_t session;
  int rank;  // From 1, or kMissed.
};

// A mean over examples, with its 95% interval.
struct Estimate {
  double mean = 0;
  double low = 0;
  double high = 0;
};

// Fractions, by cut-off. All are 0 if there are no examples.
struct Accuracy {
  size_t examples = 0;
  std::map<int, Estimate> hit_rate;
  std::map<int, Estimate> mrr;
  std::map<int, Estimate> ndcg;
};

// The outcomes of a session must be adjacent. The intervals come from resampling whole sessions,
// since examples from one session are not independent.
Accuracy Summarise(std::span<const Outcome> outcomes, std::span<const int> cutoffs);

// For independent values. The interval is the normal approximation.
Estimate MeanOf(std::span<const float> values);

}  // namespace spare
