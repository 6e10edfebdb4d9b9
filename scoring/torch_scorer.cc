#include <ATen/ops/mm.h>
#include <c10/core/InferenceMode.h>

#include <algorithm>
#include <limits>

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
  std::vector<Ranking> Select(std::span<const ScoreQuery> queries) const {
    const c10::InferenceMode no_gradients;
    const int64_t items = items_.size(0);
    std::vector<float> vectors;
    std::vector<int64_t> masked;
    int64_t k = 0;
    for (int64_t row = 0; const ScoreQuery& query : queries) {
      vectors.insert(vectors.end(), query.vector.begin(), query.vector.end());
      query.mask.ForEachDenied([&](ItemIndex item) { masked.push_back(row * items + item); });
      k = std::clamp(static_cast<int64_t>(query.k), k, items);
      ++row;
    }

    const at::Tensor scores =
        at::mm(AsTensor(vectors, items_.device()).view({-1, items_.size(1)}), items_.t());
    scores.view(-1).index_fill_(0, AsTensor(masked, items_.device()), kMasked);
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
