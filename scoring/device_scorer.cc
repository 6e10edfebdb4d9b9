#include "scoring/device_scorer.h"

#include <ATen/ops/bmm.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/mm.h>
#include <c10/core/InferenceMode.h>

#include <algorithm>
#include <limits>

#include "core/status.h"
#include "scoring/device_lane.h"
#include "scoring/device_rules.h"
#include "scoring/tensors.h"

namespace spare {
namespace {

constexpr float kMasked = -std::numeric_limits<float>::infinity();
constexpr int64_t kGroup = 128;
constexpr int64_t kUsualBatch = 64;

// What half precision can take from the dot product of two vectors no longer than 1: 2^-11 for
// rounding each of them and the result, and as much again twice, for partial sums and denormals.
constexpr double kHalfError = 5.0 / 2048;

int64_t Shortfall(int64_t size, int64_t multiple) {
  return (multiple - size % multiple) % multiple;
}

// Each row's best `count` values and their columns. They lie in the `count` groups with the highest
// maxima, so top-k, which reads its input many times, sees only those.
std::tuple<at::Tensor, at::Tensor> Best(const at::Tensor& scores, int64_t count) {
  const at::Tensor groups = scores.view({scores.size(0), -1, kGroup});
  const at::Tensor chosen =
      std::get<1>(groups.amax(2).topk(std::min(count, groups.size(1)), 1, true, /*sorted=*/false));
  const auto [values, places] =
      groups.gather(1, chosen.unsqueeze(2).expand({-1, -1, kGroup})).flatten(1).topk(count, 1);
  return {values,
          chosen.gather(1, places.div(kGroup, "floor")).mul(kGroup).add(places.remainder(kGroup))};
}

}  // namespace

absl::StatusOr<std::unique_ptr<DeviceScorer>> DeviceScorer::Make(const ItemVectors& vectors,
                                                                 Device device) {
  return Catching(
      "placing the item vectors", [&]() -> absl::StatusOr<std::unique_ptr<DeviceScorer>> {
        return std::unique_ptr<DeviceScorer>(new DeviceScorer(vectors, TorchDevice(device)));
      });
}

DeviceScorer::DeviceScorer(const ItemVectors& vectors, at::Device device)
    : count_(std::ssize(vectors)) {
  const c10::InferenceMode no_gradients;
  const auto dimensions = static_cast<int64_t>(vectors.dimensions);
  items_ = at::constant_pad_nd(AsTensor(vectors.values, device).view({count_, dimensions}),
                               {0, 0, 0, Shortfall(count_, kGroup)});
  max_norm_ = std::max(items_.norm(2, 1).max().item<double>(), 1e-30);
  halves_ = at::constant_pad_nd(items_.div(max_norm_).to(at::kHalf), {0, Shortfall(dimensions, 8)});
  // A version that only just fits would leave no room for the scores of the one in service.
  at::empty({DeviceLane::kCount * kUsualBatch, items_.size(0)}, items_.options());
  Receive(halves_[0]);  // Other streams may read it from now on.
}

DeviceScorer::Found DeviceScorer::Attempt(std::span<const ScoreQuery> queries, Parcel& parcel,
                                          absl::FunctionRef<at::Tensor()> encode, bool in_float,
                                          std::vector<size_t>& unsure) const {
  const int64_t dimensions = items_.size(1);
  const auto most = static_cast<int64_t>(std::ranges::max(queries, {}, &ScoreQuery::k).k);
  const int64_t k = std::clamp<int64_t>(most, 1, count_);
  const int64_t listed = std::min(2 * k + 64, items_.size(0));
  const DeviceRules rules(queries, count_, items_.size(0), parcel);

  const c10::InferenceMode no_gradients;
  const DeviceLane lane(items_.device());
  parcel.Send(items_.device());
  const at::Tensor vectors = encode();
  const at::Tensor norms = vectors.norm(2, 1, true).clamp_min(1e-6);
  const at::Tensor scales =
      in_float ? norms.new_ones(norms.sizes()) : norms.mul(max_norm_).clamp_min(1e-30).reciprocal();
  at::Tensor scores = in_float ? at::mm(vectors, items_.t())
                               : at::mm(at::constant_pad_nd(vectors.div(norms).to(at::kHalf),
                                                            {0, Shortfall(dimensions, 8)}),
                                        halves_.t());
  if (rules.has_boosts()) scores = scores.to(at::kFloat);
  rules.Apply(scales, scores);
  const auto [rough, items] = Best(scores, listed);

  at::Tensor exact =
      at::bmm(items_.index_select(0, items.reshape(-1)).view({-1, listed, dimensions}),
              vectors.unsqueeze(2))
          .squeeze(2);
  rules.BoostSome(items, exact);
  const auto [best, places] = exact.masked_fill_(rough.eq(kMasked), kMasked).topk(k, 1);
  // No item that is off the shortlist scores more than this.
  const at::Tensor ceilings = rough.slice(1, -1).to(at::kFloat).add(kHalfError).div(scales);
  const at::Tensor received = Receive(
      at::cat({vectors, ceilings, best, items.gather(1, places).to(at::kInt).view(at::kFloat)}, 1));

  Found found = {{static_cast<size_t>(dimensions)}, std::vector<Ranking>(queries.size())};
  for (size_t q = 0; q < queries.size(); ++q) {
    const auto row = Elements<float>(received).subspan(q * received.size(1), received.size(1));
    std::ranges::copy(row.first(dimensions), std::back_inserter(found.queries.values));
    const auto results = row.subspan(dimensions + 1);
    Ranking& ranking = found.rankings[q];
    for (int64_t i = 0; i < k && results[i] > kMasked; ++i)
      ranking.push_back({std::bit_cast<ItemIndex>(results[k + i]), results[i]});
    KeepBest(queries[q].k, ranking);
    if (!in_float && listed < count_ && !ranking.empty() && ranking.back().score < row[dimensions])
      unsure.push_back(q);
  }
  return found;
}

absl::StatusOr<DeviceScorer::Found> DeviceScorer::Search(
    std::span<const ScoreQuery> queries, Parcel& parcel,
    absl::FunctionRef<at::Tensor()> encode) const {
  if (queries.empty()) return Found();
  return Catching("scoring", [&]() -> absl::StatusOr<Found> {
    std::vector<size_t> unsure;
    Found found = Attempt(queries, parcel, encode, /*in_float=*/false, unsure);
    if (unsure.empty()) return found;

    std::vector<ScoreQuery> again;
    std::vector<float> vectors;
    for (const size_t q : unsure) {
      again.push_back(queries[q]);
      std::ranges::copy(found.queries[static_cast<ItemIndex>(q)], std::back_inserter(vectors));
    }
    Parcel second;
    const Parcel::Slot slot = second.Add(vectors);
    const auto rows = [&] { return second[slot].view({std::ssize(again), -1}); };
    Found redone = Attempt(again, second, rows, /*in_float=*/true, unsure);
    for (size_t i = 0; i < unsure.size(); ++i)
      found.rankings[unsure[i]] = std::move(redone.rankings[i]);
    return found;
  });
}

absl::StatusOr<std::vector<Ranking>> DeviceScorer::TopK(std::span<const ScoreQuery> queries) const {
  std::vector<float> vectors;
  for (const ScoreQuery& query : queries)
    std::ranges::copy(query.vector, std::back_inserter(vectors));
  Parcel parcel;
  const Parcel::Slot slot = parcel.Add(vectors);
  const auto rows = [&] { return parcel[slot].view({std::ssize(queries), -1}); };
  SPARE_ASSIGN_OR_RETURN(Found found, Search(queries, parcel, rows));
  return std::move(found.rankings);
}

}  // namespace spare
