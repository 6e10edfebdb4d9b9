#pragma once

#include <memory>

#include "models/model.h"
#include "models/nn/retriever.h"

namespace spare {

// A model that replies with its retriever's ranking.
absl::StatusOr<std::unique_ptr<Model>> MakeOneStageModel(const Artifacts& artifacts, Device device,
                                                         MakeEncoder make_encoder);

}  // namespace spare
