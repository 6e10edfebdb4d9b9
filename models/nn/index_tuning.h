#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "core/sessions.h"
#include "models/model.h"
#include "spare/store/v1/version.pb.h"

namespace spare {

// Finds how few of the index's `clusters` must be searched for a default reply to keep `recall` of
// an exact one's items, on the newest sessions of `history`. Returns none if that takes so many
// that the exact scan is about as quick.
absl::StatusOr<std::optional<store::v1::Index>> SetSearchEffort(const Model& model, size_t clusters,
                                                                const History& history,
                                                                double recall, int threads);

}  // namespace spare
