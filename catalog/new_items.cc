#include "catalog/new_items.h"

#include <cmath>
#include <numeric>

#include "core/status.h"
#include "search/kernels.h"

namespace spare {
namespace {

float Dot(std::span<const float> a, std::span<const float> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0F);
}

// Writes the weighted mean of the neighbours' rows, and returns that of their lengths. Roots of the
// weights keep one best-seller from standing for all.
float Blend(std::span<const ScoredItem> neighbours, const ItemVectors& table,
            std::span<float> mean) {
  std::ranges::fill(mean, 0);
  float total = 0;
  for (const ScoredItem& neighbour : neighbours)
    total += std::exp((neighbour.score - neighbours.front().score) / 2);
  float length = 0;
  for (const auto [item, score] : neighbours) {
    const float weight = std::exp((score - neighbours.front().score) / 2) / total;
    const std::span<const float> row = table[item];
    for (size_t d = 0; d < mean.size(); ++d) mean[d] += weight * row[d];
    length += weight * std::sqrt(Dot(row, row));
  }
  return length;
}

}  // namespace

void NewItems::Set(std::map<ItemIndex, Ranking> neighbours) {
  for (auto next = neighbours.begin(); next != neighbours.end();) {
    const size_t place = (next->first - first_) / kBlockItems;
    const auto begin = static_cast<ItemIndex>(first_ + place * kBlockItems);
    blocks_.resize(std::max(blocks_.size(), place + 1));
    auto block = std::make_shared<Block>();
    if (const Block* old = blocks_[place].get()) *block = {old->neighbours, old->vectors};

    ItemVectors& vectors = block->vectors;
    for (; next != neighbours.end() && next->first < begin + kBlockItems; ++next) {
      const size_t row = next->first - begin;
      block->neighbours.resize(std::max(block->neighbours.size(), row + 1));
      block->neighbours[row] = std::make_shared<Ranking>(std::move(next->second));
      if (trained_ == nullptr) continue;
      vectors.dimensions = trained_->dimensions;
      vectors.values.resize(block->neighbours.size() * vectors.dimensions);
      Blend(*block->neighbours[row], *trained_,
            std::span(vectors.values).subspan(row * vectors.dimensions, vectors.dimensions));
    }
    block->scorer = MakeInt8Scorer(vectors, begin);
    blocks_[place] = std::move(block);
  }
}

std::span<const ScoredItem> NewItems::neighbours(ItemIndex item) const {
  return *BlockOf(item).neighbours[item % kBlockItems];
}

std::span<const float> NewItems::vector(ItemIndex item) const {
  return BlockOf(item).vectors[static_cast<ItemIndex>(item % kBlockItems)];
}

void NewItems::AppendBlend(ItemIndex item, const ItemVectors& table,
                           std::vector<float>& values) const {
  values.resize(values.size() + table.dimensions);
  const std::span<float> mean = std::span(values).last(table.dimensions);
  const float length = Blend(neighbours(item), table, mean);
  const float scale = length / std::sqrt(Dot(mean, mean) + 1e-12F);
  for (float& value : mean) value *= scale;
}

absl::StatusOr<Ranking> NewItems::TopK(const ScoreQuery& query) const {
  Ranking best;
  for (const auto& block : blocks_) {
    SPARE_ASSIGN_OR_RETURN(const std::vector<Ranking> found, block->scorer->TopK({&query, 1}));
    best.insert(best.end(), found.front().begin(), found.front().end());
  }
  kernels::SortBest(query.k, best);
  return best;
}

void AllVectors::DotProducts(std::span<const float> query, std::span<const ItemIndex> items,
                             std::span<float> products) const {
  const size_t known = trained.size();
  const size_t leading =
      std::ranges::find_if(items, [&](ItemIndex item) { return item >= known; }) - items.begin();
  kernels::DotProducts(query, trained, items.first(leading), products);
  for (size_t i = leading; i < items.size(); ++i) products[i] = Dot(query, (*this)[items[i]]);
}

}  // namespace spare
