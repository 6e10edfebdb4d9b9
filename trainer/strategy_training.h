#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "data/logs/event_log.h"
#include "eval/strategy_evaluation.h"
#include "models/model.h"
#include "spare/store/v1/version.pb.h"

namespace spare {

struct TrainedShop {
  ShopArtifacts artifacts;
  std::vector<TaskResult> validation;
  size_t orders = 0;  // The sessions with a purchase, and those with one item alone.
};

// Learns the strategies that predict purchases. They are validated on the newest orders, a tenth of
// them and at most `validation_orders`, and then take those in too. A log without purchases or
// carts gives nothing.
absl::StatusOr<TrainedShop> TrainShop(const EventLog& log, const LearnerOptions& options,
                                      size_t validation_orders, Progress& progress);

// Validates the other strategies that `system` has, which has learned from `older`.
absl::StatusOr<std::vector<TaskResult>> ValidateViews(const EventLog& log, const History& older,
                                                      const SystemUnderTest& system, int threads);

// Records each strategy's figures in `training`, and adds the gate's findings to its verdict.
// `current` is the version in service, or null.
void JudgeStrategies(std::span<const TaskResult> validation, const store::v1::Training* current,
                     store::v1::Training& training);

}  // namespace spare
