#pragma once

#include "absl/status/statusor.h"
#include "core/sessions.h"
#include "recommend/recommender.h"

// A version carries a few requests with the replies that its trainer got. Replaying them shows that
// this build, on this processor or GPU, still computes the same model.
namespace spare {

// From sessions across `history`, whose items the recommender's version names.
absl::StatusOr<store::v1::SelfTest> RecordSelfTest(const Recommender& recommender,
                                                   const History& history);

absl::Status RunSelfTest(const store::v1::SelfTest& test, const Recommender& recommender);

}  // namespace spare
