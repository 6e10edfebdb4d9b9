#pragma once

#include <memory>

#include "models/model.h"
#include "models/training/first_stage_options.h"

namespace spare {

class FirstStageWeights;

// Trains a first stage as kTrainingSettings and kGraphSettings say.
//
// It is fitted once, on all but the newest sessions. Each call of Learn then catches up: the graph
// is rebuilt, and training goes on with the sessions since, mixed with as many older examples so
// that those are not forgotten.
class FirstStageLearner : public Learner {
 public:
  FirstStageLearner(LearnerOptions options, const Network& network);
  ~FirstStageLearner() override;

  absl::StatusOr<Blobs> Learn(const History& history, Progress& progress) final;

  const Network& network() const { return network_; }

 protected:
  const LearnerOptions& options() const { return options_; }

  // Called once, with a first stage that knows nothing of the sessions from `unseen` on.
  virtual absl::Status LearnSecondStage(Blobs& /*first_stage*/, const History& /*history*/,
                                        size_t /*unseen*/, Progress& /*progress*/) {
    return absl::OkStatus();
  }

  virtual void SaveSecondStage(const History& /*history*/, Blobs& /*blobs*/) const {}

 private:
  absl::Status Fit(const History& history, Progress& progress);
  absl::StatusOr<Blobs> CatchUp(const History& history, Progress& progress) const;

  LearnerOptions options_;
  Network network_;
  std::unique_ptr<FirstStageWeights> fitted_;
  size_t newest_ = 0;  // The first session that `fitted_` has not learned from.
};

}  // namespace spare
