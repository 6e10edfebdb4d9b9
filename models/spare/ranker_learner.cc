#include "models/spare/ranker_learner.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/cross_entropy_loss.h>
#include <ATen/ops/full.h>
#include <ATen/ops/zeros.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "core/status.h"
#include "core/threads.h"
#include "models/nn/script.h"
#include "models/spare/spare.h"
#include "models/training/examples.h"
#include "models/training/layers/adam.h"
#include "models/training/layers/random.h"
#include "search/tensors.h"

namespace spare {
namespace {

constexpr char kSource[] =
#include "models/spare/ranker.torchscript.inc"
    ;

// The ranker starts as this weighted sum, and a small log moves it only a little.
constexpr Features kPrior = {
    .log_probability = 0.5,
    .in_session = 3,
    .freshness = 3,
    .decayed_links = 1,
    .decayed_paths = 1,
    .mean_chance_together = 1,
    .log_season_sessions = 1,
};

// One example's candidates, among which is its target.
struct RankingGroup {
  at::Tensor features;  // In half precision, which halves the trainer's largest use of memory.
  int64_t target;
};

Script NewRanker(Random& random, at::Device device) {
  constexpr int64_t kFirst = 64;
  constexpr int64_t kSecond = 32;
  const auto layer = [&](int64_t inputs, int64_t outputs) {
    return random.Uniform({inputs, outputs}, std::sqrt(3.0 / static_cast<double>(inputs)));
  };
  return {"Ranker",
          kSource,
          {.parameters = {{"direct", CopyToTensor(std::bit_cast<FeatureArray>(kPrior), device)},
                          {"w1", layer(kFeatureCount, kFirst)},
                          {"b1", at::zeros({kFirst})},
                          {"w2", layer(kFirst, kSecond)},
                          {"b2", at::zeros({kSecond})},
                          {"w3", at::zeros({kSecond})}}},
          device};
}

absl::StatusOr<std::vector<RankingGroup>> PrepareGroups(const CandidateGenerator& source,
                                                        const History& history,
                                                        std::span<const Example> examples) {
  // Items that are newer than the source are skipped, as they are in a request.
  const size_t known = source.first_stage().vectors().size();
  std::vector<Query> queries;
  std::vector<ItemIndex> targets;
  for (const Example& example : examples) {
    Query query;
    std::ranges::copy_if(Newest(example.prefix(history), kMaxEvents),
                         std::back_inserter(query.session),
                         [&](ItemIndex item) { return item < known; });
    if (query.session.empty() || example.target(history) >= known) continue;
    queries.push_back(std::move(query));
    targets.push_back(example.target(history));
  }
  SPARE_ASSIGN_OR_RETURN(const Candidates candidates, source.Gather(queries));

  return Catching("preparing examples", [&]() -> absl::StatusOr<std::vector<RankingGroup>> {
    std::vector<RankingGroup> groups;
    for (size_t q = 0; q < queries.size(); ++q) {
      const std::span<const ItemIndex> items = candidates.items[q];
      const auto target = std::ranges::find(items, targets[q]);
      if (target == items.end()) continue;
      const auto features =
          std::span(candidates.features).subspan(candidates.items.offset(q), items.size());
      const std::span flat(reinterpret_cast<const float*>(features.data()),
                           features.size() * kFeatureCount);
      groups.push_back({AsTensor(flat, at::kCPU).view({-1, kFeatureCount}).to(at::kHalf),
                        target - items.begin()});
    }
    return groups;
  });
}

// Cross-entropy over each group's candidates.
at::Tensor Loss(const Script& ranker, std::span<const RankingGroup> groups) {
  int64_t widest = 0;
  for (const RankingGroup& group : groups) widest = std::max(widest, group.features.size(0));
  std::vector<at::Tensor> features;
  std::vector<int64_t> places;
  std::vector<int64_t> targets;
  for (const RankingGroup& group : groups) {
    for (int64_t i = 0; i < group.features.size(0); ++i) {
      places.push_back(std::ssize(targets) * widest + i);
    }
    features.push_back(group.features);
    targets.push_back(group.target);
  }
  const at::Device device = ranker.device();
  const at::Tensor scores = ranker.Run("forward", {at::cat(features).to(device, at::kFloat)});
  const at::Tensor padded = at::full({std::ssize(groups) * widest},
                                     std::numeric_limits<float>::lowest(), scores.options())
                                .index_copy(0, CopyToTensor(places, device), scores);
  return at::cross_entropy_loss(padded.view({-1, widest}), CopyToTensor(targets, device));
}

void Train(const Script& ranker, std::vector<RankingGroup> groups, const Settings& settings,
           Random& random, Progress& progress) {
  const size_t batch = std::clamp<size_t>(groups.size() / 100, 16, 128);
  const size_t steps_in_pass = (groups.size() + batch - 1) / batch;
  const auto steps =
      static_cast<size_t>(settings.Number("ranker_epochs") * static_cast<float>(steps_in_pass));
  constexpr float kGroupsForFullRate = 4000;
  const float rate = 1e-2F * std::min(1.0F, static_cast<float>(groups.size()) / kGroupsForFullRate);
  Adam adam(ranker.parameters());
  progress.Begin("ranker", steps);
  for (size_t step = 0; step < steps; ++step) {
    const size_t part = step % steps_in_pass;
    if (part == 0) std::ranges::shuffle(groups, random.engine());
    const size_t begin = part * groups.size() / steps_in_pass;
    const size_t end = (part + 1) * groups.size() / steps_in_pass;
    const at::Tensor loss = Loss(ranker, std::span(groups).subspan(begin, end - begin));
    loss.backward();
    adam.Step({ScheduledRate(rate, step, steps), 1e-5F});
    progress.Step(loss.item<float>());
  }
  progress.End();
}

}  // namespace

absl::StatusOr<Blobs> LearnRanker(const CandidateGenerator& source, const History& history,
                                  size_t unseen, const LearnerOptions& options,
                                  Progress& progress) {
  constexpr size_t kChunk = 64;
  Random random(options.seed, TorchDevice(options.device));
  std::vector<Example> examples = Examples(history, unseen, history.size());
  std::ranges::shuffle(examples, random.engine());
  examples.resize(std::min(examples.size(), options.settings.Count("ranker_examples")));

  std::vector<absl::StatusOr<std::vector<RankingGroup>>> chunks((examples.size() + kChunk - 1) /
                                                                kChunk);
  ParallelFor(chunks.size(), options.threads, [&](size_t chunk, int /*thread*/) {
    SetTensorThreads(1);
    const auto rest = std::span(examples).subspan(chunk * kChunk);
    chunks[chunk] = PrepareGroups(source, history, rest.first(std::min(kChunk, rest.size())));
  });
  SetTensorThreads(options.threads);
  std::vector<RankingGroup> groups;
  for (auto& chunk : chunks) {
    SPARE_RETURN_IF_ERROR(chunk.status());
    std::ranges::move(*chunk, std::back_inserter(groups));
  }

  const Script ranker = NewRanker(random, TorchDevice(options.device));
  Train(ranker, std::move(groups), options.settings, random, progress);
  Blobs blobs;
  ranker.Save("ranker", blobs);
  return blobs;
}

}  // namespace spare
