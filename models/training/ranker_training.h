#pragma once

#include <ATen/core/Tensor.h>

#include <span>
#include <string_view>
#include <vector>

#include "core/progress.h"
#include "models/artifacts.h"
#include "models/training/layers/random.h"

namespace spare {

// One example's candidates, among which are its targets.
struct RankingGroup {
  // `rows` has a row for each candidate. If there are `columns`, only those are kept.
  RankingGroup(std::span<const float> rows, size_t candidates, std::vector<int64_t> target_places,
               std::span<const int64_t> columns = {});

  at::Tensor features;  // In half precision, which halves the trainer's largest use of memory.
  std::vector<int64_t> targets;
};

struct RankerTraining {
  std::string_view phase;
  std::vector<float> prior;  // The network starts as this weighted sum of the features.
  float epochs;
  float rate;
  int threads;
  at::Device device = at::kCPU;
};

// Trains the network of a Ranker, by cross-entropy over each group's candidates. It shuffles
// `groups`. May throw, as LibTorch does.
Network TrainRanker(std::span<RankingGroup> groups, const RankerTraining& training, Random& random,
                    Progress& progress);

}  // namespace spare
