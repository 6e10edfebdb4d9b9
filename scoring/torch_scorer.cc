#include <ATen/ops/mm.h>
#include <c10/core/InferenceMode.h>

#include <algorithm>
#include <array>
#include <limits>

#include "absl/container/flat_hash_map.h"
#include "core/status.h"
#include "scoring/scorer.h"
#include "scoring/tensors.h"

namespace spare {
namespace {

constexpr float kMasked = -std::numeric_limits<float>::infinity();

class TorchScorer : public Scorer {
 public:
  TorchScorer(const ItemVectors& vectors, Device device)
      : items_(AsTensor(vectors.values, TorchDevice(device))
                   .view({-1, static_cast<int64_t>(vectors.dimensions)})) {}

  absl::StatusOr<std::vector<Ranking>> TopK(std::span<const ScoreQuery> queries) const override {
    return Catching("scoring", [&]() -> absl::StatusOr<std::vector<Ranking>> {
      return queries.empty() ? std::vector<Ranking>() : Select(queries);
    });
  }

 private:
  // Whether each item is in `set`. Only its bits go to the device.
  at::Tensor Flags(const ItemSet& set) const {
    constexpr std::array<uint8_t, 8> kBits = {1, 2, 4, 8, 16, 32, 64, 128};
    std::vector<uint8_t> bytes(items_.size(0) / kBits.size() + 1);
    std::copy_n(reinterpret_cast<const uint8_t*>(set.words().data()),
                std::min(bytes.size(), set.words().size_bytes()), bytes.begin());
    const at::Tensor bits =
        AsTensor(bytes, items_.device()).unsqueeze(1).bitwise_and(AsTensor(kBits, items_.device()));
    return bits.view(-1).slice(0, 0, items_.size(0)).ne(0);
  }

  std::vector<Ranking> Select(std::span<const ScoreQuery> queries) const {
    const c10::InferenceMode no_gradients;
    const int64_t items = items_.size(0);
    std::vector<float> vectors;
    std::vector<int64_t> masked;
    int64_t k = 0;
    for (int64_t row = 0; const ScoreQuery& query : queries) {
      vectors.insert(vectors.end(), query.vector.begin(), query.vector.end());
      for (const ItemIndex item : query.mask.excluded(0, items))
        masked.push_back(row * items + item);
      k = std::clamp(static_cast<int64_t>(query.k), k, items);
      ++row;
    }

    const at::Tensor scores =
        at::mm(AsTensor(vectors, items_.device()).view({-1, items_.size(1)}), items_.t());
    scores.view(-1).index_fill_(0, AsTensor(masked, items_.device()), kMasked);
    absl::flat_hash_map<const ItemSet*, at::Tensor> outside;  // Most queries share one set.
    for (int64_t row = 0; row < std::ssize(queries); ++row) {
      if (const ItemSet* only = queries[row].mask.only()) {
        at::Tensor& denied = outside[only];
        if (!denied.defined()) denied = Flags(*only).logical_not();
        scores[row].masked_fill_(denied, kMasked);
      }
      for (const Boost& boost : queries[row].boosts)
        scores[row].add_(Flags(*boost.items), boost.amount);
    }
    auto [best_scores, best_items] = scores.topk(k, 1);
    best_scores = best_scores.cpu();
    best_items = best_items.cpu();

    std::vector<Ranking> rankings(queries.size());
    for (size_t row = 0; row < queries.size(); ++row) {
      const auto row_scores = Elements<float>(best_scores).subspan(row * k, k);
      const auto row_items = Elements<int64_t>(best_items).subspan(row * k, k);
      for (int64_t i = 0; i < k && row_scores[i] != kMasked; ++i) {
        rankings[row].push_back({static_cast<ItemIndex>(row_items[i]), row_scores[i]});
      }
      KeepBest(queries[row].k, rankings[row]);
    }
    return rankings;
  }

  at::Tensor items_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Scorer>> MakeTorchScorer(const ItemVectors& vectors, Device device) {
  return Catching("placing the item vectors", [&]() -> absl::StatusOr<std::unique_ptr<Scorer>> {
    return std::make_unique<TorchScorer>(vectors, device);
  });
}

}  // namespace spare
