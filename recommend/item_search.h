#pragma once

#include "absl/status/statusor.h"
#include "recommend/call.h"
#include "recommend/recommender.h"

namespace spare {

// Answers Recommender.SearchItems. It reads the items in order of popularity until it has enough,
// so a rare word costs a pass over the catalogue.
absl::StatusOr<v1::SearchItemsResponse> SearchItems(const Recommender& recommender,
                                                    const v1::SearchItemsRequest& request,
                                                    Checkpoint checkpoint);

}  // namespace spare
