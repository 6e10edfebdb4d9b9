#include "models/spare/ranker.h"

#include <c10/core/InferenceMode.h>

#include "core/status.h"
#include "models/neural/script.h"
#include "models/spare/feature_rows.h"
#include "scoring/tensors.h"

namespace spare {

Ranker::Ranker() = default;
Ranker::~Ranker() = default;

absl::StatusOr<std::unique_ptr<Ranker>> Ranker::Take(Blobs& blobs, Device device) {
  std::unique_ptr<Ranker> ranker(new Ranker);
  SPARE_ASSIGN_OR_RETURN(ranker->network_, Script::Take("ranker", blobs, TorchDevice(device)));
  return ranker;
}

absl::StatusOr<std::vector<float>> Ranker::Score(std::span<const Features> features) const {
  if (features.empty()) return std::vector<float>();
  return Catching("ranking", [&]() -> absl::StatusOr<std::vector<float>> {
    const c10::InferenceMode no_gradients;
    const at::Tensor output =
        network_->Run("forward", {FeatureRows(features, network_->device())}).cpu();
    const std::span<const float> scores = Elements<float>(output);
    if (!AllFinite(scores)) return NotFinite("the ranker's output is");
    return std::vector<float>(scores.begin(), scores.end());
  });
}

}  // namespace spare
