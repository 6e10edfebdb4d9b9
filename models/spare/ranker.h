#pragma once

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/blobs.h"
#include "models/nn/dense.h"
#include "models/spare/features.h"

namespace spare {

class Script;

// The second stage's network: what ranker.torchscript computes, from that module's weights. It runs
// on the CPU, where its features are, even beside a GPU. Safe to call from several threads.
class Ranker {
 public:
  static bool IsIn(const Blobs& blobs) { return blobs.contains("ranker.pt"); }
  static absl::StatusOr<Ranker> Take(Blobs& blobs);

  // A logit for each candidate, which depends on that candidate's features only.
  absl::StatusOr<std::vector<float>> Score(std::span<const Features> features) const;

 private:
  explicit Ranker(const Script& script);

  Dense first_;
  Dense second_;
  Dense third_;
  Dense direct_;
};

}  // namespace spare
