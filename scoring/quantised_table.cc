#include "scoring/quantised_table.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/memory.h"

namespace spare {
namespace {

using kernels::kBlockItems;
using kernels::kQuad;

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

}  // namespace

QuantisedTable::QuantisedTable(size_t rows, size_t dimensions)
    : quads_(hwy::DivCeil(dimensions, kQuad)),
      scales_(hwy::RoundUpTo(rows, kernels::kTileItems)),
      errors_(scales_.size()) {
  ReserveTable(size() * quads_ * kQuad, levels_);
  levels_.resize(size() * quads_ * kQuad, kernels::kItemOffset);
}

void QuantisedTable::Set(size_t row, std::span<const float> vector) {
  std::vector<int8_t> levels(vector.size());
  const Quantised quantised = Quantise(vector, 127, levels);
  scales_[row] = quantised.scale;
  errors_[row] = quantised.error;
  max_norm_ = std::max(max_norm_, quantised.norm + quantised.error);
  for (size_t d = 0; d < levels.size(); ++d) {
    const size_t quad = row / kBlockItems * quads_ + d / kQuad;
    levels_[(quad * kBlockItems + row % kBlockItems) * kQuad + d % kQuad] =
        kernels::kItemOffset + levels[d];
  }
}

kernels::QuantisedItems QuantisedTable::Slice(size_t first, size_t count) const {
  return {count, quads_, levels_.data() + first * quads_ * kQuad, scales_.data() + first,
          errors_.data() + first};
}

kernels::QuantisedQuery QuantisedTable::Prepare(std::span<const float> query,
                                                std::vector<int8_t>& levels) const {
  levels.assign(quads_ * kQuad, 0);
  const Quantised quantised = Quantise(query, kernels::MaxQueryLevel(), levels);
  const float rounding =
      quantised.norm * static_cast<float>(query.size() + 8) * std::numeric_limits<float>::epsilon();
  return {.levels = levels.data(),
          .level_sum = std::accumulate(levels.begin(), levels.end(), 0),
          .scale = quantised.scale,
          .norm = quantised.norm,
          .slack = (quantised.error + rounding) * max_norm_};
}

}  // namespace spare
