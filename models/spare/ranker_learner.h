#pragma once

#include "absl/status/statusor.h"
#include "core/progress.h"
#include "core/sessions.h"
#include "models/model.h"
#include "models/spare/candidates.h"
#include "models/spare/cold_start.h"

namespace spare {

struct RankerOptions {
  explicit RankerOptions(const LearnerOptions& options)
      : epochs(options.settings.Number("ranker_epochs")),
        examples(options.settings.Count("ranker_examples")),
        reads_graph(options.settings.Count("ranker_graph") != 0),
        seed(options.seed),
        threads(options.threads),
        device(options.device) {}

  float epochs;
  size_t examples;
  bool reads_graph;
  uint32_t seed;
  int threads;
  Device device;
};

// Trains the second stage on the sessions of `history` from `unseen` on. `generator` must know
// nothing of those sessions, or the ranker would learn to trust it more than it deserves. The
// result has no item statistics. `cold_start` is null if the generator has no content.
absl::StatusOr<RankerArtifacts> LearnRanker(const CandidateGenerator& generator,
                                            const History& history, size_t unseen,
                                            const ColdStartSimulation* cold_start,
                                            const RankerOptions& options, Progress& progress);

}  // namespace spare
