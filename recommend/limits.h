#pragma once

#include "absl/status/status.h"
#include "spare/v1/recommender.pb.h"

namespace spare {

inline constexpr int kDefaultK = 20;
inline constexpr int kMaxK = 1000;
inline constexpr int kMaxSessionEvents = 10000;
inline constexpr int kMaxBatchRequests = 1000;
inline constexpr int kMaxReturnAttributes = 100;

// Each gives InvalidArgument, naming the field, for a request past a limit. The batch's check
// leaves its requests to be checked one by one.
absl::Status CheckLimits(const v1::RecommendRequest& request);
absl::Status CheckLimits(const v1::BatchRecommendRequest& batch);

}  // namespace spare
