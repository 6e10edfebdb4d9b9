#pragma once

#include "absl/status/statusor.h"
#include "models/model.h"

namespace spare {

class Recommender;

// The items that could replace the one that is the query's session: the model's best for it, moved
// up for a like category, name and price, and down for being bought with it. As Model::Recommend.
absl::StatusOr<Ranking> FindSimilar(const Recommender& recommender, const Query& query);

}  // namespace spare
