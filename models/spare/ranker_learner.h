#pragma once

#include "absl/status/statusor.h"
#include "core/blobs.h"
#include "core/progress.h"
#include "core/sessions.h"
#include "models/model.h"
#include "models/spare/candidates.h"

namespace spare {

// Trains the second stage on the sessions of `history` from `unseen` on, and returns what
// Ranker::Take reads. `source` must know nothing of those sessions, or the ranker would learn to
// trust it more than it deserves.
absl::StatusOr<Blobs> LearnRanker(const CandidateGenerator& source, const History& history,
                                  size_t unseen, const LearnerOptions& options, Progress& progress);

}  // namespace spare
