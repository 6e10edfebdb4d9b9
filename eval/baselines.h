#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/catalog.h"
#include "core/sessions.h"
#include "eval/evaluate.h"

namespace spare {

// Trains each baseline on `history`, whose items `catalog` names, and evaluates it on
// `evaluation_set`. The one called `except` is left out.
absl::StatusOr<std::vector<Evaluation>> EvaluateBaselines(
    const Catalog& catalog, const History& history, std::string_view except,
    const EvaluationSet& evaluation_set, std::span<const int> cutoffs, int threads);

}  // namespace spare
