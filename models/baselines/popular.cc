// `popular`: the items in the most recent sessions, whatever the shopper has viewed.

#include <array>

#include "models/baselines/baselines.h"
#include "models/popularity.h"

namespace spare {
namespace {

constexpr std::array kSettings = {
    Setting{"recency", kPopularRecency, 0, 1000, false, "how fast older sessions lose weight"},
};

Artifacts Count(const History& history, const LearnerOptions& options) {
  return {.popular = RankByPopularity(history, options.settings.Number("recency"))};
}

// Offers nothing of its own, so the whole reply comes from the popular ranking.
class Popular : public Baseline {
  Scores Score(Session /*session*/) const override { return {}; }
};

absl::StatusOr<std::unique_ptr<Model>> MakeModel(const Artifacts& /*artifacts*/,
                                                 Device /*device*/) {
  return std::make_unique<Popular>();
}

}  // namespace

Architecture PopularArchitecture() {
  return {
      "popular", true, {kSettings.begin(), kSettings.end()}, MakeCountingLearner<Count>, MakeModel};
}

}  // namespace spare
