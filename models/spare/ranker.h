#pragma once

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "models/artifacts.h"
#include "models/nn/dense.h"

namespace spare {

// The second stage's network: what ranker.torchscript computes, from its bare weights. It runs on
// the CPU, where its features are, even beside a GPU. Safe to call from several threads.
class Ranker {
 public:
  // Features are matched by name, and one that the network was not trained with has no effect.
  // Fails if it needs one that this program lacks.
  static absl::StatusOr<Ranker> Make(const RankerArtifacts& artifacts);

  // A logit for each row of FeatureNames(), which depends on that row only.
  absl::StatusOr<std::vector<float>> Score(std::span<const float> features) const;

 private:
  explicit Ranker(const RankerArtifacts& artifacts);

  Dense first_;
  Dense second_;
  Dense third_;
  Dense direct_;
};

}  // namespace spare
