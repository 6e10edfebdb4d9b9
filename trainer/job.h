#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/progress.h"
#include "data/logs/event_log.h"
#include "eval/evaluate.h"
#include "eval/strategy_evaluation.h"
#include "models/model.h"
#include "spare/store/v1/version.pb.h"
#include "storage/versions/store.h"

namespace spare {

struct JobOptions {
  // Validation takes a tenth of the sessions, up to this many.
  int validation_sessions = 2000;

  // A catalogue of this many items gets an index, which is to keep this share of an exact reply.
  int index_from = 10'000;
  double index_recall = 0.995;

  bool force = false;  // Overrides the quality gate.
  bool promote = true;
  std::vector<std::string> refusals;  // Faults that were found before, as in the item file.

  std::function<void(const std::string&)> warn;  // Hears of trouble that the job outlasts.
};

struct Trained {
  std::string version;
  bool is_current = false;
  store::v1::Training training;

  // The model, then the baselines, on the newest sessions before any of them had learned from
  // those. Empty if the log is too small to hold any back.
  size_t validation_sessions = 0;
  std::vector<Evaluation> validation;
  std::vector<TaskResult> tasks;  // The same for the other strategies.
};

// Trains a model on all but the newest sessions of `log`, validates it on those, lets it take them
// in too, and publishes it. It becomes the current version unless the gate refuses it or the store
// is held.
absl::StatusOr<Trained> TrainAndPublish(const EventLog& log, const Architecture& architecture,
                                        LearnerOptions options, const Store& store,
                                        Progress& progress, const JobOptions& job = {});

}  // namespace spare
