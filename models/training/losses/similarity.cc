#include "models/training/losses/similarity.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace spare {
namespace {

constexpr std::array kWeights = {0.5, 0.3, 0.15, 0.05};
constexpr size_t kLongestRun = kWeights.size() + 1;  // The smoothing looks one further.

struct SetSizes {
  float a = 0;
  float b = 0;
  float both = 0;
};

SetSizes CountSets(Session a, Session b) {
  const auto holds = [](Session session, ItemIndex item) {
    return std::ranges::find(session, item) != session.end();
  };
  SetSizes sizes;
  for (size_t i = 0; i < a.size(); ++i) {
    if (holds(a.first(i), a[i])) continue;
    sizes.a += 1;
    sizes.both += holds(b, a[i]) ? 1 : 0;
  }
  for (size_t i = 0; i < b.size(); ++i) sizes.b += holds(b.first(i), b[i]) ? 0 : 1;
  return sizes;
}

uint64_t Extend(uint64_t hash, ItemIndex item) {
  hash = (hash + static_cast<uint64_t>(item) + 1) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 29;
}

// The weighted geometric mean of the smoothed precisions (Eq. 9).
double MeanPrecision(const std::array<int32_t, kLongestRun>& matches, int64_t length) {
  std::array<double, kLongestRun> precisions{};
  double stand_in = std::log(length) / 5;  // Smoothing 4: for a count of zero, halved each time.
  for (int64_t n = 0; n < kLongestRun; ++n) {
    const bool is_smoothed = matches[n] == 0 && n < kWeights.size();
    precisions[n] = (is_smoothed ? stand_in /= 2 : matches[n]) /
                    static_cast<double>(std::max<int64_t>(length - n, 1));
  }
  double log_mean = 0;
  double averaged = precisions[0] + 1;  // Smoothing 5: each with the one before and the one after.
  for (size_t n = 0; n < kWeights.size(); ++n) {
    averaged = (averaged + precisions[n] + precisions[n + 1]) / 3;
    log_mean += kWeights[n] * std::log(averaged);
  }
  return std::exp(log_mean);
}

}  // namespace

float CosineSimilarity(Session a, Session b) {
  const SetSizes sizes = CountSets(a, b);
  return sizes.both / std::sqrt(sizes.a * sizes.b);
}

float JaccardSimilarity(Session a, Session b) {
  const SetSizes sizes = CountSets(a, b);
  return sizes.both / (sizes.a + sizes.b - sizes.both);
}

float EditSimilarity(Session a, Session b) {
  const size_t width = b.size() + 1;
  std::vector<int32_t> distances((a.size() + 1) * width);
  std::iota(distances.begin(), distances.begin() + width, 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    int32_t* const row = &distances[i * width];
    const int32_t* const above = row - width;
    row[0] = static_cast<int32_t>(i);
    for (size_t j = 1; j < width; ++j) {
      row[j] =
          std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], (above - width)[j - 2] + 1);
      }
    }
  }
  return 1 -
         static_cast<float>(distances.back()) / static_cast<float>(std::max(a.size(), b.size()));
}

int32_t Bleu::See(Run& run) const {
  if (std::exchange(run.reading, reading_) != reading_) run.count = 0;
  return ++run.count;
}

void Bleu::SetReferences(std::span<const Session> references) {
  runs_.erase(runs_.begin(), runs_.end());  // Unlike clear, this keeps the memory.
  lengths_.clear();
  reading_ = 0;
  for (const Session reference : references) {
    ++reading_;
    lengths_.push_back(std::ssize(reference));
    for (size_t i = 0; i < reference.size(); ++i) {
      uint64_t hash = 0;
      for (size_t n = 0; n < kLongestRun && i + n < reference.size(); ++n) {
        Run& run = runs_[hash = Extend(hash, reference[i + n])];
        run.most = std::max(run.most, See(run));
      }
    }
  }
}

float Bleu::Score(Session candidate) {
  ++reading_;
  std::array<int32_t, kLongestRun> matches{};
  for (size_t i = 0; i < candidate.size(); ++i) {
    uint64_t hash = 0;
    for (size_t n = 0; n < kLongestRun && i + n < candidate.size(); ++n) {
      const auto run = runs_.find(hash = Extend(hash, candidate[i + n]));
      if (run == runs_.end()) break;
      if (See(run->second) <= run->second.most) ++matches[n];
    }
  }
  if (matches[0] == 0) return 0;

  const int64_t length = std::ssize(candidate);
  const int64_t closest = std::ranges::min(
      lengths_, {}, [&](int64_t other) { return std::pair(std::abs(other - length), other); });
  const double brevity = std::exp(
      std::min(1 - static_cast<double>(closest) / static_cast<double>(length), 0.0));  // Eq. 8.
  return static_cast<float>(brevity * MeanPrecision(matches, length));
}

}  // namespace spare
