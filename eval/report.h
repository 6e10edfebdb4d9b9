#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "eval/evaluate.h"
#include "eval/strategy_evaluation.h"
#include "eval/system_under_test.h"
#include "recommend/version.h"

namespace spare {

struct Findings {
  std::vector<Evaluation> evaluations;  // The system's, then any baselines'.
  std::vector<TaskResult> tasks;        // Of the other strategies.
  std::vector<std::string> warnings;
};

// Returns one HTML page that needs no other file and runs no script. It asks `system` about a few
// of the evaluation set's sessions. Without a `record` it has no training curve, and ids in place
// of names.
absl::StatusOr<std::string> RenderReport(const SystemUnderTest& system,
                                         const EvaluationSet& evaluation_set,
                                         const Findings& findings,
                                         const std::optional<Version>& record);

}  // namespace spare
