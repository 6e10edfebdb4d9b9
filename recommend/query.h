#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "recommend/call.h"
#include "recommend/selection.h"

namespace spare {

// Puts a call's request into terms of its recommender's items: ids become indexes, and rules become
// sets. The ids that it has to leave out are noted in the call's result.
absl::StatusOr<std::unique_ptr<Selection>> StartSelection(Call& call, Checkpoint checkpoint);

}  // namespace spare
