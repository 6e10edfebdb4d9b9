#include "models/shop/ease.h"

#include <ATen/ops/cholesky_inverse.h>
#include <ATen/ops/linalg_cholesky.h>
#include <ATen/ops/zeros.h>

#include <algorithm>
#include <cmath>

#include "models/popularity.h"
#include "search/device.h"

namespace spare {
namespace {

// The items' weighted counts of shared sets. `places` gives each item's row, or -1. A large set
// says less about each of its pairs.
at::Tensor GramMatrix(const History& sets, std::span<const int32_t> places, int64_t size,
                      const EaseOptions& options) {
  at::Tensor gram = at::zeros({size, size});
  float* const counts = gram.data_ptr<float>();
  const float mean = options.recency > 0 ? -std::expm1(-options.recency) / options.recency : 1;
  std::vector<int32_t> rows;
  for (size_t s = 0; s < sets.size(); ++s) {
    rows.clear();
    for (const ItemIndex item : sets[s]) {
      if (places[item] >= 0) rows.push_back(places[item]);
    }
    const float weight = std::exp(-options.recency * SessionAge(sets, s)) / mean /
                         std::sqrt(static_cast<float>(sets[s].size()));
    for (const int32_t row : rows) {
      for (const int32_t column : rows) counts[row * size + column] += weight;
    }
  }
  // The second term outweighs any rounding in the sums, so the matrix stays positive definite.
  for (int64_t i = 0; i < size; ++i)
    counts[i * size + i] += options.regularisation + 1e-3F * counts[i * size + i];
  return gram;
}

}  // namespace

Rows<ScoredItem> FitEase(const History& sets, const EaseOptions& options) {
  Ranking common = RankByPopularity(sets, options.recency);
  std::erase_if(common, [](const ScoredItem& item) { return item.score == 0; });
  common.resize(std::min(common.size(), options.items));
  if (common.empty()) return {};
  std::vector<int32_t> places(sets.items(), -1);
  for (int32_t place = 0; place < common.size(); ++place) places[common[place].item] = place;

  SetTensorThreads(options.threads);
  const int64_t size = std::ssize(common);
  at::Tensor matrix = GramMatrix(sets, places, size, options);
  matrix = at::linalg_cholesky(matrix);
  matrix = at::cholesky_inverse(matrix);
  // It is symmetric, so it does not matter whether its rows or its columns are contiguous.
  const float* const inverse = matrix.data_ptr<float>();
  std::vector<float> scales(size);
  for (int64_t i = 0; i < size; ++i) scales[i] = -1 / inverse[i * size + i];

  return BuildRows<ScoredItem>(places.size(), options.threads, [&](size_t item, int /*thread*/) {
    Ranking row;
    for (int64_t other = 0; places[item] >= 0 && other < size; ++other) {
      const float weight = inverse[places[item] * size + other] * scales[other];
      if (other != places[item] && weight != 0) row.push_back({common[other].item, weight});
    }
    const auto kept = row.begin() + std::min(options.weights, row.size());
    std::ranges::nth_element(row, kept, {}, [](const ScoredItem& scored) {
      return std::pair(-std::abs(scored.score), scored.item);
    });
    std::ranges::sort(row.begin(), kept, {}, &ScoredItem::item);
    return Ranking(row.begin(), kept);
  });
}

}  // namespace spare
