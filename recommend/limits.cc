#include "recommend/limits.h"

#include "core/item.h"
#include "core/status.h"

namespace spare {
namespace {

absl::Status AtMost(size_t limit, size_t count, std::string_view field, std::string_view unit) {
  if (count <= limit) return absl::OkStatus();
  return BadInput(field, " has ", count, " ", unit, "; the limit is ", limit);
}

}  // namespace

absl::Status CheckLimits(const v1::RecommendRequest& request) {
  if (request.k() < 0 || request.k() > kMaxK) {
    return BadInput("k is ", request.k(), "; it must be from 0 to ", kMaxK);
  }
  const auto& events = request.session().events();
  SPARE_RETURN_IF_ERROR(AtMost(kMaxSessionEvents, events.size(), "session.events", "events"));
  for (int i = 0; i < events.size(); ++i) {
    if (const size_t bytes = events[i].item_id().size(); bytes > kMaxIdBytes) {
      return AtMost(kMaxIdBytes, bytes, absl::StrCat("session.events[", i, "].item_id"), "bytes");
    }
  }
  return AtMost(kMaxReturnAttributes, request.return_attributes().size(), "return_attributes",
                "names");
}

absl::Status CheckLimits(const v1::BatchRecommendRequest& batch) {
  return AtMost(kMaxBatchRequests, batch.requests().size(), "requests", "requests");
}

}  // namespace spare
