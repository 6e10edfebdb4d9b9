#pragma once

#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "spare/v1/recommender.pb.h"

namespace spare {

class Recommender;

// Called between the steps of long work, so that more urgent work can run. An error ends the work.
using Checkpoint = absl::FunctionRef<absl::Status()>;

inline absl::Status NeverStop() { return absl::OkStatus(); }

// One request, and where its reply goes. The reply is meaningful only if the status is OK.
struct Call {
  const v1::RecommendRequest* request;
  v1::RecommendResponse* response;
  absl::Status status;
  const Recommender* recommender = nullptr;

  // For Rank: the ids to put in order, which take the place of k and the filter.
  const google::protobuf::RepeatedPtrField<std::string>* list = nullptr;

  double cost = 1;  // See CostOf.
};

// Rank as a call. The request must outlive it.
class RankCall {
 public:
  explicit RankCall(const v1::RankRequest& rank) : rank_(rank) {
    // The large parts are borrowed, and given back in the destructor.
    auto& lent = const_cast<v1::RankRequest&>(rank);
    if (rank.has_session()) request_.unsafe_arena_set_allocated_session(lent.mutable_session());
    for (v1::Boost& boost : *lent.mutable_boosts())
      request_.mutable_boosts()->UnsafeArenaAddAllocated(&boost);
    *request_.mutable_return_attributes() = rank.return_attributes();
    request_.set_explain(rank.explain());
    request_.set_routing_key(rank.routing_key());
    request_.set_model_version(rank.model_version());
  }

  RankCall(const RankCall&) = delete;
  ~RankCall() {
    request_.unsafe_arena_release_session();
    while (!request_.boosts().empty()) request_.mutable_boosts()->UnsafeArenaReleaseLast();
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

// An answered call as one of a batch's results. The call keeps only its reply's version and id.
inline v1::RecommendResult TakeResult(const Call& call) {
  v1::RecommendResult result;
  if (call.status.ok()) {
    result.mutable_response()->Swap(call.response);
    call.response->set_model_version(result.response().model_version());
    call.response->set_request_id(result.response().request_id());
  } else {
    *call.response = v1::RecommendResponse();
    result.mutable_error()->set_code(call.status.raw_code());
    result.mutable_error()->set_message(call.status.message());
  }
  return result;
}

}  // namespace spare
