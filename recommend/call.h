#pragma once

#include <span>
#include <vector>

#include "absl/status/status.h"
#include "spare/v1/recommender.pb.h"

namespace spare {

class Recommender;

// One request, and where its reply goes. The reply is meaningful only if the status is OK.
struct Call {
  const v1::RecommendRequest* request;
  v1::RecommendResponse* response;
  absl::Status status;
  const Recommender* recommender = nullptr;

  // For Rank: the ids to put in order, which take the place of k and the filter.
  const google::protobuf::RepeatedPtrField<std::string>* list = nullptr;
};

// Rank as a call. The request must outlive it.
class RankCall {
 public:
  explicit RankCall(const v1::RankRequest& rank) : rank_(rank) {
    *request_.mutable_session() = rank.session();
    *request_.mutable_return_attributes() = rank.return_attributes();
    *request_.mutable_boosts() = rank.boosts();
    request_.set_explain(rank.explain());
    request_.set_routing_key(rank.routing_key());
    request_.set_model_version(rank.model_version());
  }

  Call call() { return {.request = &request_, .response = &response_, .list = &rank_.item_ids()}; }

  void MoveReply(v1::RankResponse& reply) {
    reply.mutable_items()->Swap(response_.mutable_items());
    reply.mutable_unknown_item_ids()->Swap(response_.mutable_unknown_item_ids());
    reply.set_model_version(response_.model_version());
    reply.set_request_id(response_.request_id());
  }

 private:
  const v1::RankRequest& rank_;
  v1::RecommendRequest request_;
  v1::RecommendResponse response_;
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
