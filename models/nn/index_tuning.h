#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "core/sessions.h"
#include "models/model.h"
#include "spare/store/v1/version.pb.h"

namespace spare {

// Finds the least width at which a search by neighbour lists keeps `recall` of the items of an
// exact default reply. Half of the sessions of `history` from `first` on set the width, and the
// other half measure it. There is no result if there is no retriever, or if no width does that
// well. The artifacts end as they began.
absl::StatusOr<std::optional<store::v1::Index>> TuneLists(const Architecture& architecture,
                                                          const History& history, size_t first,
                                                          double recall,
                                                          const LearnerOptions& options,
                                                          Artifacts& artifacts);

// Gives the artifacts' retriever the lists that `index` describes, and adds the time to it.
absl::Status AddLists(const LearnerOptions& options, store::v1::Index& index, Artifacts& artifacts);

}  // namespace spare
