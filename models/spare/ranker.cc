#include "models/spare/ranker.h"

#include "core/status.h"
#include "models/nn/script.h"
#include "search/tensors.h"

namespace spare {

Ranker::Ranker(const Script& script)
    : first_(kFeatureCount, script.Values("w1"), script.Values("b1")),
      second_(script.Values("b1").size(), script.Values("w2"), script.Values("b2")),
      third_(script.Values("b2").size(), script.Values("w3")),
      direct_(kFeatureCount, script.Values("direct")) {}

absl::StatusOr<Ranker> Ranker::Take(Blobs& blobs) {
  SPARE_ASSIGN_OR_RETURN(const auto script, Script::Take("ranker", blobs, at::kCPU));
  return Catching("loading the ranker",
                  [&]() -> absl::StatusOr<Ranker> { return Ranker(*script); });
}

absl::StatusOr<std::vector<float>> Ranker::Score(std::span<const Features> features) const {
  constexpr size_t kChunk = 48;  // So that all stays in the first cache.
  thread_local std::vector<float> first;
  thread_local std::vector<float> second;
  thread_local std::vector<float> third;
  thread_local std::vector<float> direct;
  std::vector<float> scores(features.size());
  for (size_t begin = 0; begin < features.size(); begin += kChunk) {
    const size_t count = std::min(kChunk, features.size() - begin);
    const std::span rows(reinterpret_cast<const float*>(&features[begin]), count * kFeatureCount);
    first_.Apply(rows, kFeatureCount, first, /*rectify=*/true);
    second_.Apply(first, first_.width(), second, /*rectify=*/true);
    third_.Apply(second, second_.width(), third);
    direct_.Apply(rows, kFeatureCount, direct);
    for (size_t i = 0; i < count; ++i)
      scores[begin + i] = third[i * Dense::kAlign] + direct[i * Dense::kAlign];
  }
  if (!AllFinite(scores)) return NotFinite("the ranker's output is");
  return scores;
}

}  // namespace spare
