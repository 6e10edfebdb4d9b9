#pragma once

#include <span>
#include <vector>

#include "absl/status/status.h"
#include "spare/v1/recommender.pb.h"

namespace spare {

// One request, and where its reply goes. The reply is meaningful only if the status is OK.
struct Call {
  const v1::RecommendRequest* request;
  v1::RecommendResponse* response;
  absl::Status status;
};

// A call for each request of `batch`, whose replies go into `results`.
inline std::vector<Call> CallsOf(const v1::BatchRecommendRequest& batch,
                                 v1::BatchRecommendResponse& results) {
  std::vector<Call> calls;
  calls.reserve(batch.requests().size());
  for (const v1::RecommendRequest& request : batch.requests()) {
    calls.push_back({&request, results.add_results()->mutable_response()});
  }
  return calls;
}

// Replaces the replies of those of CallsOf's calls that failed with their errors.
inline void RecordErrors(std::span<const Call> calls, v1::BatchRecommendResponse& results) {
  for (int i = 0; i < std::ssize(calls); ++i) {
    if (calls[i].status.ok()) continue;
    v1::Error& error = *results.mutable_results(i)->mutable_error();
    error.set_code(calls[i].status.raw_code());
    error.set_message(calls[i].status.message());
  }
}

}  // namespace spare
