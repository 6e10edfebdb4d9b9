#pragma once

#include "models/model.h"

// SR-GNN and its three variants: presets of the same settings. See docs/papers.md.
namespace spare {

struct FirstStageOptions;
FirstStageOptions SrgnnOptions(const LearnerOptions& learner);

Architecture SrgnnArchitecture();
Architecture SrgnnLastSideArchitecture();
Architecture SrgnnMeanSideArchitecture();
Architecture SrgnnAdaptiveArchitecture();

}  // namespace spare
