#pragma once

#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "core/progress.h"
#include "core/sessions.h"
#include "models/model.h"
#include "models/training/examples.h"
#include "models/training/first_stage_weights.h"

namespace spare {

// One stretch of training.
struct Phase {
  std::string_view name;
  float rate;

  // If not 0, the examples are this many epochs, and the rate drops to a tenth every three.
  // Otherwise it follows ScheduledRate.
  float stepped_epochs = 0;

  std::vector<Example> examples;  // In the order in which they are learned from.
};

// `weights` must have the items of `history`.
absl::Status Train(const Phase& phase, const History& history, const FirstStageOptions& options,
                   FirstStageWeights& weights, Progress& progress);

}  // namespace spare
