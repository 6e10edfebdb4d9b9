#include "models/spare/ranker_learner.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/cross_entropy_loss.h>
#include <ATen/ops/full.h>
#include <ATen/ops/zeros.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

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
std::vector<float> PriorWeights() {
  static const std::map<std::string_view, float> kPrior = {
      {"log_probability", 0.5},  {"in_session", 3},    {"freshness", 3},
      {"decayed_links", 1},      {"decayed_paths", 1}, {"mean_chance_together", 1},
      {"log_season_sessions", 1}};
  std::vector<float> weights;
  for (const std::string_view name : FeatureNames())
    weights.push_back(kPrior.contains(name) ? kPrior.at(name) : 0);
  return weights;
}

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
          {.parameters = {{"direct", CopyToTensor(PriorWeights(), device)},
                          {"w1", layer(std::ssize(FeatureNames()), kFirst)},
                          {"b1", at::zeros({kFirst})},
                          {"w2", layer(kFirst, kSecond)},
                          {"b2", at::zeros({kSecond})},
                          {"w3", at::zeros({kSecond})}}},
          device};
}

absl::StatusOr<std::vector<RankingGroup>> PrepareGroups(const CandidateGenerator& generator,
                                                        const History& history,
                                                        std::span<const Example> examples) {
  // Items that are newer than the generator are skipped, as they are in a request.
  const size_t known = generator.retriever().vectors().size();
  std::vector<std::vector<ItemIndex>> sessions;
  std::vector<Query> queries;
  std::vector<ItemIndex> targets;
  for (const Example& example : examples) {
    std::vector<ItemIndex> session;
    std::ranges::copy_if(Newest(example.prefix(history), kMaxEvents), std::back_inserter(session),
                         [&](ItemIndex item) { return item < known; });
    if (session.empty() || example.target(history) >= known) continue;
    queries.push_back({sessions.emplace_back(std::move(session))});
    targets.push_back(example.target(history));
  }
  SPARE_ASSIGN_OR_RETURN(const Candidates candidates, generator.Gather(queries));

  return Catching("preparing examples", [&]() -> absl::StatusOr<std::vector<RankingGroup>> {
    std::vector<RankingGroup> groups;
    for (size_t q = 0; q < queries.size(); ++q) {
      const std::span<const ItemIndex> items = candidates.items[q];
      const auto target = std::ranges::find(items, targets[q]);
      if (target == items.end()) continue;
      const size_t width = FeatureNames().size();
      const auto features = std::span(candidates.features)
                                .subspan(candidates.items.offset(q) * width, items.size() * width);
      groups.push_back({AsTensor(features, at::kCPU).view({std::ssize(items), -1}).to(at::kHalf),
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

void Train(const Script& ranker, std::vector<RankingGroup> groups, float epochs, Random& random,
           Progress& progress) {
  const size_t batch = std::clamp<size_t>(groups.size() / 100, 16, 128);
  const size_t steps_in_pass = (groups.size() + batch - 1) / batch;
  const auto steps = static_cast<size_t>(epochs * static_cast<float>(steps_in_pass));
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

absl::StatusOr<Network> LearnRanker(const CandidateGenerator& generator, const History& history,
                                    size_t unseen, const RankerOptions& options,
                                    Progress& progress) {
  constexpr size_t kChunk = 64;
  Random random(options.seed, TorchDevice(options.device));
  std::vector<Example> examples = Examples(history, unseen, history.size());
  std::ranges::shuffle(examples, random.engine());
  examples.resize(std::min(examples.size(), options.examples));

  std::vector<absl::StatusOr<std::vector<RankingGroup>>> chunks((examples.size() + kChunk - 1) /
                                                                kChunk);
  ParallelFor(chunks.size(), options.threads, [&](size_t chunk, int /*thread*/) {
    SetTensorThreads(1);
    const auto rest = std::span(examples).subspan(chunk * kChunk);
    chunks[chunk] = PrepareGroups(generator, history, rest.first(std::min(kChunk, rest.size())));
  });
  SetTensorThreads(options.threads);
  std::vector<RankingGroup> groups;
  for (auto& chunk : chunks) {
    SPARE_RETURN_IF_ERROR(chunk.status());
    std::ranges::move(*chunk, std::back_inserter(groups));
  }

  const Script ranker = NewRanker(random, TorchDevice(options.device));
  Train(ranker, std::move(groups), options.epochs, random, progress);
  return ranker.ToNetwork();
}

}  // namespace spare
