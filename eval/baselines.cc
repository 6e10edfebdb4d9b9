#include "eval/baselines.h"

#include <utility>

#include "core/status.h"
#include "models/registry.h"

namespace spare {

absl::StatusOr<std::vector<Evaluation>> EvaluateBaselines(
    const Catalog& catalog, const History& history, std::string_view except,
    const EvaluationSet& evaluation_set, std::span<const int> cutoffs, int threads) {
  std::vector<Evaluation> evaluations;
  Progress silent;
  for (const Architecture& architecture : Architectures()) {
    if (!architecture.is_baseline || architecture.name == except) continue;
    SPARE_ASSIGN_OR_RETURN(const Settings settings, Settings::Parse(architecture.settings, {}));
    const auto learner = architecture.make_learner({.settings = settings, .threads = threads});
    SPARE_ASSIGN_OR_RETURN(Artifacts artifacts, learner->Learn(history, silent));
    SPARE_ASSIGN_OR_RETURN(
        auto baseline,
        Recommender::Make(std::make_shared<Version>(Version::Of(
                              architecture.name, std::move(artifacts), catalog, history)),
                          Device::kCpu));
    SPARE_ASSIGN_OR_RETURN(evaluations.emplace_back(), Evaluate(SystemOf(std::move(baseline)),
                                                                evaluation_set, cutoffs, threads));
  }
  return evaluations;
}

}  // namespace spare
