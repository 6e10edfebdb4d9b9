#pragma once

#include <memory>

#include "models/model.h"

// The default model. A session encoder over graph-smoothed item vectors proposes candidates, and a
// small network ranks them. See docs/model.md.
namespace spare {

// Both stages read this many of a session's newest events.
inline constexpr size_t kMaxEvents = 50;

// Two presets of the same settings: ours, and SPARE as published.
Architecture SpareArchitecture();
Architecture SparePaperArchitecture();

struct FirstStageOptions;
FirstStageOptions SpareOptions(const LearnerOptions& learner);

std::unique_ptr<Learner> MakeSpareLearner(const LearnerOptions& options);
absl::StatusOr<std::unique_ptr<Model>> MakeSpareModel(const Artifacts& artifacts, Device device);

}  // namespace spare
