#include "search/cluster_index.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "core/threads.h"
#include "search/scorer.h"

namespace spare {
namespace {

constexpr int kRounds = 4;
constexpr size_t kSampleOfCluster = 32;

// Trained vectors fall into groups of about a hundred, however many there are, and a cluster that
// spans several is near none of them. The limit keeps the time to build linear.
size_t ClustersFor(size_t items) {
  return std::max(static_cast<size_t>(2 * std::sqrt(items)), std::min<size_t>(items / 128, 65536));
}

// The nearest centre to each of `items`.
std::vector<ItemIndex> Assign(const ItemVectors& vectors, std::span<const ItemIndex> items,
                              const ItemVectors& centres, int threads) {
  constexpr size_t kChunk = 256;
  const std::unique_ptr<Scorer> scorer = MakeInt8Scorer(centres);
  std::vector<ItemIndex> nearest(items.size());
  ParallelFor((items.size() + kChunk - 1) / kChunk, threads, [&](size_t chunk, int /*thread*/) {
    std::vector<ScoreQuery> queries;
    for (size_t i = chunk * kChunk; i < items.size() && queries.size() < kChunk; ++i)
      queries.push_back({vectors[items[i]], 1});
    const std::vector<Ranking> found = scorer->TopK(queries).value();
    for (size_t q = 0; q < found.size(); ++q) nearest[chunk * kChunk + q] = found[q].front().item;
  });
  return nearest;
}

// The direction of the sum of each cluster's items. An empty cluster starts again from any item.
ItemVectors Centres(const ItemVectors& vectors, std::span<const ItemIndex> items,
                    std::span<const ItemIndex> clusters, size_t count, std::mt19937& random) {
  const size_t dimensions = vectors.dimensions;
  ItemVectors centres = {dimensions, std::vector<float>(count * dimensions)};
  std::vector<bool> is_empty(count, true);
  const auto add = [&](ItemIndex item, size_t cluster) {
    float* const sum = &centres.values[cluster * dimensions];
    std::ranges::transform(vectors[item], std::span(sum, dimensions), sum, std::plus());
    is_empty[cluster] = false;
  };
  for (size_t i = 0; i < clusters.size(); ++i) add(items[i], clusters[i]);
  for (size_t cluster = 0; cluster < count; ++cluster) {
    if (is_empty[cluster]) add(items[random() % items.size()], cluster);
    const std::span sum = std::span(centres.values).subspan(cluster * dimensions, dimensions);
    const float norm = std::sqrt(std::inner_product(sum.begin(), sum.end(), sum.begin(), 1e-30F));
    for (float& value : sum) value /= norm;
  }
  return centres;
}

}  // namespace

ClusterIndex ClusterIndex::Build(const ItemVectors& vectors, uint32_t seed, int threads) {
  const size_t count = ClustersFor(vectors.size());
  std::mt19937 random(seed);
  std::vector<ItemIndex> all(vectors.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<ItemIndex> sample;
  std::ranges::sample(all, std::back_inserter(sample), count * kSampleOfCluster, random);

  ItemVectors centres = Centres(vectors, sample, {}, count, random);
  for (int round = 0; round < kRounds; ++round)
    centres = Centres(vectors, sample, Assign(vectors, sample, centres, threads), count, random);
  const std::vector<ItemIndex> clusters = Assign(vectors, all, centres, threads);
  return {std::move(centres), GroupIntoRows<ItemIndex>(count, [&](const auto& emit) {
            for (const ItemIndex item : all) emit(clusters[item], item);
          })};
}

}  // namespace spare
