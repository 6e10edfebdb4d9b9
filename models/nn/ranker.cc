#include "models/nn/ranker.h"

#include "core/status.h"
#include "core/text.h"

namespace spare {
namespace {

const std::vector<float>& Values(const RankerArtifacts& ranker, const char* name) {
  return ranker.network.weights.at(name).values;
}

// The first of `names`, up to the last that the ranker uses.
std::span<const std::string_view> UpToLastUsed(const RankerArtifacts& ranker,
                                               std::span<const std::string_view> names) {
  while (std::ranges::count(ranker.features, names.back()) == 0)
    names = names.first(names.size() - 1);
  return names;
}

// Weights that have a row for each of the ranker's features, with one for each of this program's.
std::vector<float> ByFeature(const RankerArtifacts& ranker, std::span<const std::string_view> names,
                             const char* name) {
  const std::vector<float>& stored = Values(ranker, name);
  const size_t width = stored.size() / ranker.features.size();
  std::vector<float> weights(names.size() * width);
  for (size_t row = 0; row < ranker.features.size(); ++row) {
    const size_t place = std::ranges::find(names, ranker.features[row]) - names.begin();
    std::copy_n(&stored[row * width], width, &weights[place * width]);
  }
  return weights;
}

}  // namespace

Ranker::Ranker(const RankerArtifacts& artifacts, std::span<const std::string_view> names,
               size_t width)
    : width_(width),
      first_(names.size(), ByFeature(artifacts, names, "w1"), Values(artifacts, "b1")),
      second_(Values(artifacts, "b1").size(), Values(artifacts, "w2"), Values(artifacts, "b2")),
      third_(Values(artifacts, "w3")),
      direct_(ByFeature(artifacts, names, "direct")) {}

absl::StatusOr<Ranker> Ranker::Make(const RankerArtifacts& artifacts,
                                    std::span<const std::string_view> names) {
  if (artifacts.features.empty()) return absl::DataLossError("its ranker has no features");
  for (const std::string& name : artifacts.features) {
    if (std::ranges::count(names, name) == 0)
      return absl::FailedPreconditionError(
          absl::StrCat("its ranker needs the feature ", Quoted(name), "; upgrade spare"));
  }
  return Catching("loading the ranker", [&]() -> absl::StatusOr<Ranker> {
    return Ranker(artifacts, UpToLastUsed(artifacts, names), names.size());
  });
}

absl::StatusOr<std::vector<float>> Ranker::Score(std::span<const float> features) const {
  const size_t width = width_;
  constexpr size_t kChunk = 48;  // So that all stays in the first cache.
  thread_local std::vector<float> first;
  thread_local std::vector<float> second;
  std::vector<float> scores(features.size() / width);
  for (size_t begin = 0; begin < scores.size(); begin += kChunk) {
    const size_t count = std::min(kChunk, scores.size() - begin);
    const std::span<const float> rows = features.subspan(begin * width, count * width);
    first_.Apply(rows, width, first, /*rectify=*/true);
    second_.Apply(first, first_.width(), second, /*rectify=*/true);
    const std::span<float> sums = std::span(scores).subspan(begin, count);
    AddProducts(second, second_.width(), third_, sums);
    AddProducts(rows, width, direct_, sums);
  }
  if (!AllFinite(scores)) return NotFinite("the ranker's output is");
  return scores;
}

}  // namespace spare
