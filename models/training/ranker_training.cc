#include "models/training/ranker_training.h"

#include <ATen/ops/_foreach_add.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/full.h>
#include <ATen/ops/zeros.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "models/nn/script.h"
#include "models/training/layers/adam.h"
#include "search/tensors.h"

namespace spare {
namespace {

constexpr char kSource[] =
#include "models/nn/ranker.torchscript.inc"
    ;

Script NewRanker(const RankerTraining& training, Random& random) {
  constexpr int64_t kFirst = 64;
  constexpr int64_t kSecond = 32;
  const auto layer = [&](int64_t inputs, int64_t outputs) {
    return random.Uniform({inputs, outputs}, std::sqrt(3.0 / static_cast<double>(inputs)));
  };
  return {"Ranker",
          kSource,
          {.parameters = {{"direct", CopyToTensor(training.prior, training.device)},
                          {"w1", layer(std::ssize(training.prior), kFirst)},
                          {"b1", at::zeros({kFirst})},
                          {"w2", layer(kFirst, kSecond)},
                          {"b2", at::zeros({kSecond})},
                          {"w3", at::zeros({kSecond})}}},
          training.device};
}

// The groups' part of the mean loss of `batch` groups. A group's targets share its weight.
at::Tensor Loss(const Script& ranker, std::span<const RankingGroup> groups, size_t batch) {
  int64_t widest = 0;
  for (const RankingGroup& group : groups) widest = std::max(widest, group.features.size(0));
  std::vector<at::Tensor> features;
  std::vector<int64_t> places;
  std::vector<int64_t> targets;
  std::vector<float> weights;
  for (const RankingGroup& group : groups) {
    const int64_t first = std::ssize(features) * widest;
    for (int64_t i = 0; i < group.features.size(0); ++i) places.push_back(first + i);
    for (const int64_t target : group.targets) {
      targets.push_back(first + target);
      weights.push_back(-1 / static_cast<float>(batch * group.targets.size()));
    }
    features.push_back(group.features);
  }
  const at::Device device = ranker.device();
  const at::Tensor scores = ranker.Run("forward", {at::cat(features).to(device, at::kFloat)});
  const at::Tensor padded = at::full({std::ssize(groups) * widest},
                                     std::numeric_limits<float>::lowest(), scores.options())
                                .index_copy(0, CopyToTensor(places, device), scores);
  return padded.view({-1, widest})
      .log_softmax(1)
      .view(-1)
      .index_select(0, CopyToTensor(targets, device))
      .dot(CopyToTensor(weights, device));
}

}  // namespace

RankingGroup::RankingGroup(std::span<const float> rows, size_t candidates,
                           std::vector<int64_t> target_places, std::span<const int64_t> columns)
    : targets(std::move(target_places)) {
  std::vector<float> kept;
  kept.reserve(candidates * columns.size());
  for (size_t first = 0; first < rows.size(); first += rows.size() / candidates) {
    for (const int64_t column : columns) kept.push_back(rows[first + column]);
  }
  features = AsTensor(columns.empty() ? rows : std::span<const float>(kept), at::kCPU)
                 .view({static_cast<int64_t>(candidates), -1})
                 .to(at::kHalf);
}

Network TrainRanker(std::span<RankingGroup> groups, const RankerTraining& training, Random& random,
                    Progress& progress) {
  SetTensorThreads(training.threads);
  constexpr size_t kLeastShare = 8;
  const size_t threads = training.device.is_cpu() ? training.threads : 1;
  const Script ranker = NewRanker(training, random);
  const size_t batch = std::clamp<size_t>(groups.size() / 100, 16, 128);
  const size_t steps_in_pass = (groups.size() + batch - 1) / batch;
  const auto steps = static_cast<size_t>(training.epochs * static_cast<float>(steps_in_pass));
  Adam adam(ranker.parameters());
  progress.Begin(training.phase, steps);
  for (size_t step = 0; step < steps; ++step) {
    const size_t part = step % steps_in_pass;
    if (part == 0) std::ranges::shuffle(groups, random.engine());
    const size_t begin = part * groups.size() / steps_in_pass;
    const size_t end = (part + 1) * groups.size() / steps_in_pass;
    // Each thread takes a share of the batch.
    const size_t count = end - begin;
    const size_t shares = std::clamp<size_t>(count / kLeastShare, 1, threads);
    std::vector<std::vector<at::Tensor>> gradients(shares);
    std::vector<float> losses(shares);
    ForEachOnTensorThreads(shares, [&](size_t i) {
      const auto own = groups.first(begin + (i + 1) * count / shares);
      const at::Tensor loss = Loss(ranker, own.subspan(begin + i * count / shares), count);
      gradients[i] = adam.Gradients(loss);
      losses[i] = loss.item<float>();
    });
    for (size_t i = 1; i < shares; ++i) at::_foreach_add_(gradients.front(), gradients[i]);
    adam.Step(gradients.front(), {ScheduledRate(training.rate, step, steps), 1e-5F});
    progress.Step(std::accumulate(losses.begin(), losses.end(), 0.0F));
  }
  progress.End();
  return ranker.ToNetwork();
}

}  // namespace spare
