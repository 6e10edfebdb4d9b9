// Exact top-k from an int8 scan.
//
// With x and q an item and a query, and x' and q' their quantised forms,
//   q.x = q'.x' + q.(x - x') + (q - q').x'  <=  q'.x' + |q| |x - x'| + |q - q'| |x'|
// by Cauchy-Schwarz. The scan writes that bound for every item. The items with the best bounds are
// rescored in float, and then any others whose bound reaches the k-th best of those scores.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "hwy/aligned_allocator.h"
#include "scoring/kernels.h"
#include "scoring/scorer.h"

namespace spare {
namespace {

using kernels::kBlockItems;
using kernels::kQuad;
using kernels::kTileQueries;

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kLowest = std::numeric_limits<float>::lowest();

struct Quantised {
  float scale = 0;
  float norm = 0;
  float error = 0;
};

// Writes whole numbers within +-max_level whose multiples are close to `vector`.
Quantised Quantise(std::span<const float> vector, int max_level, std::span<int8_t> levels) {
  float largest = 0;
  for (const float value : vector) largest = std::max(largest, std::abs(value));
  const float scale =
      std::max(largest / static_cast<float>(max_level), std::numeric_limits<float>::min());
  double norm = 0;
  double error = 0;
  for (size_t d = 0; d < vector.size(); ++d) {
    const float level = std::rint(vector[d] / scale);
    const double difference = vector[d] - level * scale;
    levels[d] = static_cast<int8_t>(level);
    norm += static_cast<double>(vector[d]) * vector[d];
    error += difference * difference;
  }
  return {scale, static_cast<float>(std::sqrt(norm)), static_cast<float>(std::sqrt(error))};
}

class Int8Scorer : public Scorer {
 public:
  Int8Scorer(const ItemVectors& vectors, ItemIndex first)
      : vectors_(vectors),
        first_(first),
        padded_(hwy::RoundUpTo(vectors.size(), kernels::kTileItems)),
        quads_(hwy::DivCeil(vectors.dimensions, kQuad)),
        levels_(padded_ * quads_ * kQuad, kernels::kItemOffset),
        scales_(padded_),
        errors_(padded_) {
    std::vector<int8_t> levels(vectors.dimensions);
    for (ItemIndex item = 0; item < vectors.size(); ++item) {
      const Quantised quantised = Quantise(vectors[item], 127, levels);
      scales_[item] = quantised.scale;
      errors_[item] = quantised.error;
      max_norm_ = std::max(max_norm_, quantised.norm + quantised.error);
      for (size_t d = 0; d < levels.size(); ++d) {
        const size_t quad = item / kBlockItems * quads_ + d / kQuad;
        levels_[(quad * kBlockItems + item % kBlockItems) * kQuad + d % kQuad] += levels[d];
      }
    }
  }

  absl::StatusOr<std::vector<Ranking>> TopK(std::span<const ScoreQuery> queries) const override {
    thread_local hwy::AlignedVector<float> bounds;
    bounds.resize(std::max(bounds.size(), std::min(queries.size(), kTileQueries) * padded_));
    std::vector<int8_t> levels(kTileQueries * quads_ * kQuad);
    std::vector<Ranking> rankings(queries.size());
    std::vector<size_t> scanned;
    for (size_t q = 0; q < queries.size(); ++q) {
      if (queries[q].k > 0 && !ScoreFew(queries[q], rankings[q])) scanned.push_back(q);
    }

    for (size_t first = 0; first < scanned.size(); first += kTileQueries) {
      const size_t count = std::min(kTileQueries, scanned.size() - first);
      std::array<kernels::QuantisedQuery, kTileQueries> tile{};
      for (size_t q = 0; q < count; ++q) {
        tile[q] = Prepare(queries[scanned[first + q]].vector,
                          std::span(levels).subspan(q * quads_ * kQuad, vectors_.dimensions));
        tile[q].bounds = bounds.data() + q * padded_;
      }
      kernels::ScanBounds({padded_, quads_, levels_.data(), scales_.data(), errors_.data()},
                          std::span(tile).first(count));
      for (size_t q = 0; q < count; ++q) {
        rankings[scanned[first + q]] =
            Select(queries[scanned[first + q]], {tile[q].bounds, padded_});
      }
    }
    return rankings;
  }

 private:
  kernels::QuantisedQuery Prepare(std::span<const float> vector, std::span<int8_t> levels) const {
    const Quantised quantised = Quantise(vector, kernels::MaxQueryLevel(), levels);
    const float rounding = quantised.norm * static_cast<float>(vector.size() + 8) *
                           std::numeric_limits<float>::epsilon();
    return {.levels = levels.data(),
            .level_sum = std::accumulate(levels.begin(), levels.end(), 0),
            .scale = quantised.scale,
            .norm = quantised.norm,
            .slack = (quantised.error + rounding) * max_norm_};
  }

  // Adds `rows` of the vectors to `best`, scored in float, and keeps the best k.
  void Rescore(const ScoreQuery& query, std::span<const ItemIndex> rows, Ranking& best) const {
    std::vector<float> scores(rows.size());
    kernels::DotProducts(query.vector, vectors_, rows, scores);
    best.reserve(best.size() + rows.size());
    for (size_t i = 0; i < rows.size(); ++i) {
      const ItemIndex item = first_ + rows[i];
      best.push_back({item, Boosted({item, scores[i]}, query.boosts)});
    }
    kernels::SortBest(query.k, best);
  }

  // Answers without a scan if the mask allows so few items that it is quicker.
  bool ScoreFew(const ScoreQuery& query, Ranking& best) const {
    if (query.mask.only() == nullptr) return false;
    const size_t few = vectors_.size() / 64;
    std::vector<ItemIndex> rows =
        query.mask.only()->items(first_, first_ + vectors_.size(), few + 1);
    if (rows.size() > few) return false;
    std::erase_if(rows, [&](ItemIndex item) { return !query.mask.Allows(item); });
    for (ItemIndex& row : rows) row -= first_;
    Rescore(query, rows, best);
    return true;
  }

  Ranking Select(const ScoreQuery& query, std::span<float> bounds) const {
    std::ranges::fill(bounds.subspan(vectors_.size()), -kInfinity);
    if (const ItemSet* only = query.mask.only())
      kernels::AddByBit(only->words(first_), 0, -kInfinity, bounds);
    for (const ItemIndex item : query.mask.excluded(first_, first_ + vectors_.size()))
      bounds[item - first_] = -kInfinity;
    for (const Boost& boost : query.boosts)
      kernels::AddByBit(boost.items->words(first_), boost.amount, 0, bounds);

    Ranking best;
    std::vector<ItemIndex> rows;
    const auto rescore = [&](float low, float high) {
      rows.clear();
      kernels::FindBetween(bounds, low, high, rows);
      Rescore(query, rows, best);
    };
    const float cut = std::max(kernels::ValueReachedBy(query.k, bounds), kLowest);
    rescore(cut, kInfinity);
    if (best.size() == query.k && best.back().score < cut) rescore(best.back().score, cut);
    return best;
  }

  const ItemVectors& vectors_;
  ItemIndex first_;
  size_t padded_;
  size_t quads_;
  hwy::AlignedVector<uint8_t> levels_;
  std::vector<float> scales_;
  std::vector<float> errors_;
  float max_norm_ = 0;
};

}  // namespace

std::unique_ptr<Scorer> MakeInt8Scorer(const ItemVectors& vectors, ItemIndex first) {
  return std::make_unique<Int8Scorer>(vectors, first);
}

}  // namespace spare
