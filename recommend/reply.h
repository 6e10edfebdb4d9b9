#pragma once

#include "recommend/call.h"

// The last stage of a call: its result as a message.
namespace spare {

// The reply as protobuf is at least this long.
size_t LeastReplyBytes(const Call& call);

// Gives the call's own error, if it has one. A batch's result holds that instead.
absl::Status Encode(const Call& call, Checkpoint checkpoint, v1::RecommendResponse& reply);
absl::Status Encode(const Call& call, Checkpoint checkpoint, v1::RecommendResult& result);

// A ranked list can be too large to hold as one message, so `take` gets its items one at a time,
// and `rest` its other fields.
absl::Status Encode(const Call& call,
                    absl::FunctionRef<absl::Status(const v1::RecommendedItem&)> take,
                    v1::RankResponse& rest);

}  // namespace spare
