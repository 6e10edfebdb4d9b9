#include "search/gpu/device_scorer.h"

#include <ATen/ops/bmm.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/mm.h>
#include <c10/core/InferenceMode.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "core/status.h"
#include "search/gpu/device_rules.h"
#include "search/gpu/device_streams.h"
#include "search/tensors.h"

namespace spare {
namespace {

constexpr float kMasked = -std::numeric_limits<float>::infinity();
constexpr int64_t kGroup = 128;

// A stream has room for a batch of plain queries, and for any one query that a request can make.
constexpr size_t kUsualBatch = 64;
constexpr size_t kUsualK = 100;
constexpr size_t kLargestK = 6400;
constexpr size_t kMostBoosts = 100;

// For the encoder's work on one session.
constexpr size_t kEncoderBytes = size_t{256} << 10;

// LibTorch gives cuBLAS up to 32 MiB, and cuBLASLt 1 MiB, for each pair of a thread and a stream.
constexpr size_t kBlasWorkspace = size_t{33} << 20;

// What half precision can take from the dot product of two vectors no longer than 1: 2^-11 for
// rounding each of them and the result, and as much again twice, for partial sums and denormals.
constexpr double kHalfError = 5.0 / 2048;

int64_t Shortfall(int64_t size, int64_t multiple) {
  return (multiple - size % multiple) % multiple;
}

int64_t ShortlistFor(int64_t k, int64_t columns) { return std::min(2 * k + 64, columns); }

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
  // A version that only just fits would leave no room for the batches of the one in service.
  const size_t blas_bytes = device.is_cuda() ? kBlasWorkspace : 0;
  at::empty({kStreams, static_cast<int64_t>(workspace() + blas_bytes)},
            items_.options().dtype(at::kByte));
  Receive(halves_[0]);  // Other streams may read it from now on.
}

size_t DeviceScorer::BytesFor(size_t queries, size_t k, size_t sets) const {
  const size_t columns = items_.size(0);
  const size_t listed = ShortlistFor(static_cast<int64_t>(k), items_.size(0));
  // Scores in half precision and in float, their best groups, and the shortlist's vectors.
  const size_t row =
      6 * columns + 4 * std::min(columns, listed * kGroup) + listed * (4 * items_.size(1) + 128);
  return queries * (row + kEncoderBytes) + sets * columns / 8 + 16 * columns;
}

size_t DeviceScorer::workspace() const {
  return std::max(BytesFor(kUsualBatch, kUsualK, kUsualBatch),
                  BytesFor(1, kLargestK, 1 + kMostBoosts));
}

size_t DeviceScorer::CountThatFit(std::span<const ScoreQuery> queries) const {
  size_t k = 0;
  size_t sets = 0;
  for (size_t count = 0; count < queries.size(); ++count) {
    k = std::max(k, queries[count].k);
    sets += 1 + queries[count].boosts.size();
    if (count > 0 && BytesFor(count + 1, k, sets) > workspace()) return count;
  }
  return queries.size();
}

DeviceScorer::Found DeviceScorer::Attempt(std::span<const ScoreQuery> queries,
                                          StagingBuffer& buffer,
                                          absl::FunctionRef<at::Tensor()> encode, bool in_float,
                                          std::vector<size_t>& unsure) const {
  const int64_t dimensions = items_.size(1);
  const auto most = static_cast<int64_t>(std::ranges::max(queries, {}, &ScoreQuery::k).k);
  const int64_t k = std::clamp<int64_t>(most, 1, count_);
  const int64_t listed = ShortlistFor(k, items_.size(0));
  const DeviceRules rules(queries, count_, items_.size(0), buffer);

  buffer.Send(items_.device());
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

void DeviceScorer::SearchInParts(std::span<const ScoreQuery> queries,
                                 std::span<const size_t> chosen, bool in_float, Found& found,
                                 std::vector<size_t>& unsure) const {
  std::vector<ScoreQuery> selected;
  for (const size_t q : chosen) selected.push_back(queries[q]);
  for (size_t first = 0, count = 0; first < chosen.size(); first += count) {
    count = CountThatFit(std::span(selected).subspan(first));
    std::vector<float> vectors;
    for (const size_t q : chosen.subspan(first, count))
      std::ranges::copy(found.queries[static_cast<ItemIndex>(q)], std::back_inserter(vectors));
    StagingBuffer buffer;
    const StagingBuffer::Slot slot = buffer.Add(vectors);
    const auto rows = [&] { return buffer[slot].view({static_cast<int64_t>(count), -1}); };
    std::vector<size_t> doubts;
    Found part = Attempt(std::span(selected).subspan(first, count), buffer, rows, in_float, doubts);
    for (size_t i = 0; i < count; ++i)
      found.rankings[chosen[first + i]] = std::move(part.rankings[i]);
    for (const size_t i : doubts) unsure.push_back(chosen[first + i]);
  }
}

DeviceScorer::Found DeviceScorer::SearchOnStream(std::span<const ScoreQuery> queries,
                                                 StagingBuffer& buffer,
                                                 absl::FunctionRef<at::Tensor()> encode) const {
  const c10::InferenceMode no_gradients;
  std::vector<size_t> unsure;
  Found found;
  if (CountThatFit(queries) == queries.size()) {
    found = Attempt(queries, buffer, encode, /*in_float=*/false, unsure);
  } else {
    buffer.Send(items_.device());
    const at::Tensor vectors = Receive(encode());
    const std::span<const float> values = Elements<float>(vectors);
    found = {{static_cast<size_t>(items_.size(1)), {values.begin(), values.end()}},
             std::vector<Ranking>(queries.size())};
    std::vector<size_t> all(queries.size());
    std::iota(all.begin(), all.end(), 0);
    SearchInParts(queries, all, /*in_float=*/false, found, unsure);
  }
  buffer = {};
  SearchInParts(queries, std::exchange(unsure, {}), /*in_float=*/true, found, unsure);
  return found;
}

// After an error such as an illegal address, CUDA fails every later call of the process.
bool DeviceScorer::IsLost() const {
  try {
    Receive(halves_[0].neg());
    return false;
  } catch (const c10::OutOfMemoryError&) {
    return false;
  } catch (const c10::Error&) {
    return true;
  }
}

absl::StatusOr<DeviceScorer::Found> DeviceScorer::Search(
    std::span<const ScoreQuery> queries, StagingBuffer& buffer,
    absl::FunctionRef<at::Tensor()> encode) const {
  if (queries.empty()) return Found();
  absl::StatusOr<Found> found = Catching("scoring", [&]() -> absl::StatusOr<Found> {
    Found result;
    RunOnStream(items_.device(), [&] { result = SearchOnStream(queries, buffer, encode); });
    return result;
  });
  if (found.ok() || !IsLost()) return found;
  return WithCause(
      Cause::kDeviceLost,
      WithContext(found.status(), "the GPU has failed, and only a restart can use it again"));
}

absl::StatusOr<std::vector<Ranking>> DeviceScorer::TopK(std::span<const ScoreQuery> queries) const {
  std::vector<float> vectors;
  for (const ScoreQuery& query : queries)
    std::ranges::copy(query.vector, std::back_inserter(vectors));
  StagingBuffer buffer;
  const StagingBuffer::Slot slot = buffer.Add(vectors);
  const auto rows = [&] { return buffer[slot].view({std::ssize(queries), -1}); };
  SPARE_ASSIGN_OR_RETURN(Found found, Search(queries, buffer, rows));
  return std::move(found.rankings);
}

}  // namespace spare
