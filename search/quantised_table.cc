#include "search/quantised_table.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>

#include "core/memory.h"

namespace spare {
namespace {

using kernels::kBlockItems;
using kernels::kQuad;

constexpr int kMaxLevel = 127;

struct Quantised {
  float scale = 0;
  float norm = 0;
  float error = 0;
};

float ScaleForBytes(std::span<const float> vector) {
  float largest = 0;
  for (const float value : vector) largest = std::max(largest, std::abs(value));
  return largest / kMaxLevel;
}

// Which of the scan's sums of 16 bits a dimension goes to.
size_t ShortOf(size_t dimension) {
  return dimension / (kernels::kRunQuads * kQuad) * 2 + dimension % kQuad / 2;
}

// The least scale at which no item can saturate a pair of products, or overflow a run's sum.
float ScaleForShorts(std::span<const float> query) {
  // Rounding adds up to a half to each level.
  constexpr size_t kPairLevels = INT16_MAX / UINT8_MAX - 1;
  constexpr size_t kRunLevels = INT16_MAX / kMaxLevel - kernels::kRunQuads;
  std::vector<float> runs(ShortOf(query.size()) + 2);
  float scale = 0;
  for (size_t d = 0; d < query.size(); d += 2) {
    const float pair = std::abs(query[d]) + (d + 1 < query.size() ? std::abs(query[d + 1]) : 0);
    runs[ShortOf(d)] += pair;
    scale = std::max({scale, pair / kPairLevels, runs[ShortOf(d)] / kRunLevels});
  }
  return scale;
}

// Each start takes away what the items' offset adds. The sums wrap around, and so end up exact.
void AppendStarts(std::vector<int8_t>& levels) {
  const size_t size = levels.size();
  std::vector<uint16_t> starts(ShortOf(size - 1) + 1);
  for (size_t d = 0; d < size; ++d) starts[ShortOf(d)] -= kernels::kItemOffset * levels[d];
  levels.resize(size + starts.size() * sizeof(uint16_t));
  std::memcpy(&levels[size], starts.data(), levels.size() - size);
}

// Writes the whole numbers whose multiples of `scale` are closest to `vector`.
Quantised Quantise(std::span<const float> vector, float scale, std::span<int8_t> levels) {
  scale = std::max(scale, std::numeric_limits<float>::min());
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
  const Quantised quantised = Quantise(vector, ScaleForBytes(vector), levels);
  scales_[row] = quantised.scale;
  errors_[row] = quantised.error;
  max_norm_ = std::max(max_norm_, quantised.norm + quantised.error);
  for (size_t d = 0; d < levels.size(); ++d)
    levels_[PlaceOf(row) + d / kQuad * kBlockItems * kQuad + d % kQuad] =
        kernels::kItemOffset + levels[d];
}

size_t QuantisedTable::PlaceOf(size_t row) const {
  return (row / kBlockItems * quads_ * kBlockItems + row % kBlockItems) * kQuad;
}

QuantisedTable QuantisedTable::Select(std::span<const ItemIndex> rows) const {
  QuantisedTable chosen(rows.size(), quads_ * kQuad);
  chosen.max_norm_ = max_norm_;
  for (size_t i = 0; i < rows.size(); ++i) {
    chosen.scales_[i] = scales_[rows[i]];
    chosen.errors_[i] = errors_[rows[i]];
    uint8_t* const to = &chosen.levels_[PlaceOf(i)];
    const uint8_t* const from = &levels_[PlaceOf(rows[i])];
    for (size_t at = 0; at < quads_ * kBlockItems * kQuad; at += kBlockItems * kQuad)
      std::memcpy(to + at, from + at, kQuad);
  }
  return chosen;
}

kernels::QuantisedItems QuantisedTable::Slice(size_t first, size_t count) const {
  return {count, quads_, levels_.data() + first * quads_ * kQuad, scales_.data() + first,
          errors_.data() + first};
}

kernels::QuantisedQuery QuantisedTable::Prepare(std::span<const float> query,
                                                std::vector<int8_t>& levels) const {
  levels.assign(quads_ * kQuad, 0);
  const bool in_shorts = kernels::SumsInShorts();
  const Quantised quantised =
      Quantise(query, in_shorts ? ScaleForShorts(query) : ScaleForBytes(query), levels);
  const int level_sum = std::accumulate(levels.begin(), levels.end(), 0);
  if (in_shorts) AppendStarts(levels);
  const float rounding =
      quantised.norm * static_cast<float>(query.size() + 8) * std::numeric_limits<float>::epsilon();
  return {.levels = levels.data(),
          .level_sum = level_sum,
          .scale = quantised.scale,
          .norm = quantised.norm,
          .slack = (quantised.error + rounding) * max_norm_};
}

}  // namespace spare
