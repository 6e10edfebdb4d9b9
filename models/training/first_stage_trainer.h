#pragma once

#include <memory>

#include "models/training/first_stage_options.h"

namespace spare {

class FirstStageWeights;

// Trains a first stage. It is fitted once, on all but the newest sessions. Each fine-tuning then
// starts from those weights: the graph is rebuilt, and training goes on with the sessions since,
// mixed with as many older examples so that those are not forgotten. It throws when LibTorch does.
class FirstStageTrainer {
 public:
  explicit FirstStageTrainer(FirstStageOptions options);
  ~FirstStageTrainer();

  bool is_fitted() const { return fitted_ != nullptr; }
  absl::Status Fit(const History& history, Progress& progress);

  // The fitted first stage, which knows nothing of the sessions from first_unseen() on.
  Artifacts Export() const;
  size_t first_unseen() const { return first_unseen_; }

  absl::StatusOr<Artifacts> FineTune(const History& history, Progress& progress) const;

 private:
  FirstStageOptions options_;
  std::unique_ptr<FirstStageWeights> fitted_;
  size_t first_unseen_ = 0;
};

// For a model that is a first stage alone.
std::unique_ptr<Learner> MakeOneStageLearner(FirstStageOptions options);

}  // namespace spare
