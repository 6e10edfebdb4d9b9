#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "models/artifacts.h"
#include "models/nn/dense.h"

namespace spare {

// A network that scores candidates: what ranker.torchscript computes, from its bare weights. It
// runs on the CPU, where its features are, even beside a GPU. Safe to call from several threads.
class Ranker {
 public:
  // `names` are the features that it will be given. They are matched by name, and one that the
  // network was not trained with has no effect. Fails if it needs one that this program lacks.
  static absl::StatusOr<Ranker> Make(const RankerArtifacts& artifacts,
                                     std::span<const std::string_view> names);

  // A logit for each row of those features, which depends on that row only.
  absl::StatusOr<std::vector<float>> Score(std::span<const float> features) const;

 private:
  // It reads the first `names` of each row of `width` features.
  Ranker(const RankerArtifacts& artifacts, std::span<const std::string_view> names, size_t width);

  size_t width_;
  Dense first_;
  Dense second_;
  std::vector<float> third_;
  std::vector<float> direct_;
};

}  // namespace spare
