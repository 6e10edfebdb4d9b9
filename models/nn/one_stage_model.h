#pragma once

#include <memory>

#include "models/model.h"
#include "models/nn/retriever.h"

namespace spare {

// Loads a model that replies with its first stage's ranking.
absl::StatusOr<std::unique_ptr<Model>> LoadOneStage(Blobs& blobs, Device device,
                                                    MakeTwin make_twin);

}  // namespace spare
