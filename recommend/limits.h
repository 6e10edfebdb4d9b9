#pragma once

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "spare/v1/catalog.pb.h"
#include "spare/v1/events.pb.h"
#include "spare/v1/placements.pb.h"
#include "spare/v1/recommender.pb.h"

namespace spare {

inline constexpr int kDefaultK = 20;
inline constexpr int kMaxK = 1000;
inline constexpr int kMaxIds = 10000;  // In a session or any list.
inline constexpr int kMaxBatchRequests = 1000;
inline constexpr int kMaxRules = 100;  // Of each kind.
inline constexpr int kMaxAttributes = 100;
inline constexpr size_t kMaxValueBytes = 65536;
inline constexpr absl::Time kLatestTime = absl::FromUnixSeconds(7'258'118'400);  // The year 2200.

// An update is held several times over on its way to the disk, so its call has tighter limits.
inline constexpr size_t kMaxUpdateBytes = size_t{16} << 20;
inline constexpr size_t kMaxUpdatedValues = 250'000;

inline constexpr size_t kMaxReplyBytes = size_t{64} << 20;  // As protobuf, for a whole call.

// Each gives InvalidArgument, naming the field, for a request that is past a limit or wrong
// whatever the items are. The batch's check leaves its requests to be checked one by one.
absl::Status CheckLimits(const v1::RecommendRequest& request);
absl::Status CheckLimits(const v1::BatchRecommendRequest& batch);
absl::Status CheckLimits(const v1::RankRequest& request);
absl::Status CheckLimits(const v1::SearchItemsRequest& request);
absl::Status CheckLimits(const v1::UpdateItemsRequest& request);
absl::Status CheckLimits(const v1::RecordRequest& request);

// Only for the fields that a request has too, and the number of pins.
absl::Status CheckLimits(const v1::Placement& placement);

// Gives InvalidArgument for a reply that would be at least this long, if that is past the limit.
absl::Status CheckReplySize(size_t bytes);

}  // namespace spare
