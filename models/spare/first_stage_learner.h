#pragma once

#include <string_view>
#include <vector>

#include "core/progress.h"
#include "core/sessions.h"
#include "models/model.h"
#include "models/neural/adam.h"
#include "models/neural/examples.h"
#include "models/neural/item_table.h"
#include "models/neural/random.h"
#include "models/neural/sampled_softmax.h"
#include "models/neural/script.h"

namespace spare {

// Trains the encoder and the item embeddings. It throws on failure.
class FirstStageLearner {
 public:
  explicit FirstStageLearner(const LearnerOptions& options);

  // A copy trains on without changing the weights of the original.
  FirstStageLearner(const FirstStageLearner& other);

  // Passes over all of `history`.
  void Fit(const History& history, Progress& progress);

  // Rebuilds the graph from `history`, and trains on its sessions from `newest` on, mixed with as
  // many older examples so that those are not forgotten.
  void CatchUp(const History& history, size_t newest, Progress& progress);

  // Writes what FirstStage::Take reads.
  void Save(Blobs& blobs) const;

 private:
  void TakeIn(const History& history, double new_item_spread);
  void Train(std::string_view phase, const History& history, std::span<const Example> examples,
             size_t batch, float rate, Progress& progress);
  float Step(const History& history, std::span<const Example> examples, SampledSoftmax& softmax,
             StepSize step);

  LearnerOptions options_;
  Random random_;
  Script encoder_;
  Adam adam_;
  ItemTable table_;
};

}  // namespace spare
