#include "catalog/new_items.h"

#include <cmath>
#include <numeric>

#include "absl/container/flat_hash_map.h"
#include "core/status.h"
#include "search/kernels.h"

namespace spare {
namespace {

float Dot(std::span<const float> a, std::span<const float> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0F);
}

// Roots of the weights keep one best-seller from standing for all.
Ranking Weighted(std::span<const ScoredItem> neighbours) {
  Ranking weighted(neighbours.begin(), neighbours.end());
  float total = 0;
  for (ScoredItem& each : weighted)
    total += each.score = std::exp((each.score - neighbours.front().score) / 2);
  for (ScoredItem& each : weighted) each.score /= total;
  return weighted;
}

}  // namespace

void NewItems::Set(const Changes& changes) {
  absl::flat_hash_map<const Ranking*, ItemIndex> blended;
  for (auto next = changes.begin(); next != changes.end();) {
    const size_t place = (next->first - first_) / kBlockItems;
    const auto begin = static_cast<ItemIndex>(first_ + place * kBlockItems);
    blocks_.resize(std::max(blocks_.size(), place + 1));
    auto block = std::make_shared<Block>();
    if (const Block* old = blocks_[place].get()) *block = {old->neighbours, old->vectors};
    blocks_[place] = block;

    ItemVectors& vectors = block->vectors;
    if (trained_ != nullptr && static_cast<size_t>(changes.end() - next) >= kBlockItems)
      vectors.values.reserve(kBlockItems * trained_->dimensions);
    for (; next != changes.end() && next->first < begin + kBlockItems; ++next) {
      const auto& [item, neighbours] = *next;
      const size_t row = item - begin;
      block->neighbours.resize(std::max(block->neighbours.size(), row + 1));
      size_ += (neighbours != nullptr ? 1 : 0) - (block->neighbours[row] != nullptr ? 1 : 0);
      block->neighbours[row] = neighbours;
      if (trained_ == nullptr) continue;
      vectors.dimensions = trained_->dimensions;
      vectors.values.resize(block->neighbours.size() * vectors.dimensions);
      if (neighbours == nullptr) continue;
      const std::span mean =
          std::span(vectors.values).subspan(row * vectors.dimensions, vectors.dimensions);
      if (const auto [same, is_new] = blended.try_emplace(neighbours.get(), item); is_new) {
        kernels::WeightedSum(*trained_, Weighted(*neighbours), mean);
      } else {
        std::ranges::copy(vector(same->second), mean.begin());
      }
    }
    block->scorer = MakeInt8Scorer(vectors, begin);
    if (std::ranges::count(block->neighbours, nullptr) == block->neighbours.size())
      blocks_[place] = nullptr;
  }
  while (!blocks_.empty() && blocks_.back() == nullptr) blocks_.pop_back();
}

bool NewItems::Has(ItemIndex item) const {
  const size_t place = (item - first_) / kBlockItems;
  if (place >= blocks_.size() || blocks_[place] == nullptr) return false;
  const auto& all = blocks_[place]->neighbours;
  return item % kBlockItems < all.size() && all[item % kBlockItems] != nullptr;
}

std::span<const ScoredItem> NewItems::neighbours(ItemIndex item) const {
  return Has(item) ? *BlockOf(item).neighbours[item % kBlockItems] : std::span<const ScoredItem>();
}

std::span<const float> NewItems::vector(ItemIndex item) const {
  return BlockOf(item).vectors[static_cast<ItemIndex>(item % kBlockItems)];
}

void NewItems::AppendBlend(ItemIndex item, const ItemVectors& table,
                           std::vector<float>& values) const {
  values.resize(values.size() + table.dimensions);
  const std::span<float> mean = std::span(values).last(table.dimensions);
  const Ranking weighted = Weighted(neighbours(item));
  kernels::WeightedSum(table, weighted, mean);
  float length = 0;
  for (const auto [neighbour, weight] : weighted) {
    const std::span<const float> row = table[neighbour];
    length += weight * std::sqrt(Dot(row, row));
  }
  const float scale = length / std::sqrt(Dot(mean, mean) + 1e-12F);
  for (float& value : mean) value *= scale;
}

absl::StatusOr<Ranking> NewItems::TopK(const ScoreQuery& query) const {
  Ranking best;
  for (const auto& block : blocks_) {
    if (block == nullptr) continue;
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
