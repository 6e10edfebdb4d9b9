#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "scoring/item_vectors.h"

namespace spare {

struct TrainedVectors {
  ItemVectors items;
  ItemVectors queries;
};

// The item vectors of a store's current version, and its encoder's vectors for up to `queries`
// sessions from across a log.
absl::StatusOr<TrainedVectors> LoadTrainedVectors(const std::string& store_folder,
                                                  const std::string& log_path, size_t queries);

}  // namespace spare
