#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "core/sessions.h"
#include "models/model.h"
#include "spare/store/v1/version.pb.h"

namespace spare {

// Gives the artifacts' retriever an index, and finds how few of its clusters must be searched for a
// default reply to keep `recall` of an exact one's items, on the newest sessions of `history`. It
// adds none if there is no retriever, or if the exact scan would be about as quick.
absl::StatusOr<std::optional<store::v1::Index>> AddIndex(const Architecture& architecture,
                                                         const History& history, double recall,
                                                         const LearnerOptions& options,
                                                         Artifacts& artifacts);

}  // namespace spare
