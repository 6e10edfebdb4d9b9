#include "server/service.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/time/clock.h"
#include "recommend/limits.h"

namespace spare {
namespace {

// One gRPC call from its arrival. It must be finished exactly once, even if it was cancelled.
class Rpc {
 public:
  Rpc(Method method, grpc::CallbackServerContext* context, Metrics& metrics)
      : method_(method),
        context_(context),
        reactor_(context->DefaultReactor()),
        metrics_(metrics) {}

  grpc::ServerUnaryReactor* Finish(const absl::Status& status) const {
    metrics_.CountRequest(method_, status.code(), absl::Now() - start_);
    reactor_->Finish({static_cast<grpc::StatusCode>(status.code()), std::string(status.message())});
    return reactor_;
  }

  // Has `calls` answered, and then finishes with the status that `conclude` makes of them.
  template <typename Conclude>
  grpc::ServerUnaryReactor* Submit(Batcher& batcher, std::vector<Call>&& calls,
                                   Conclude conclude) const {
    const absl::Status status = batcher.Submit({
        .calls = std::move(calls),
        .is_abandoned = [context = context_] { return context->IsCancelled(); },
        .done =
            [*this, conclude](std::span<const Call> answered) {
              Finish(context_->IsCancelled() ? absl::CancelledError() : conclude(answered));
            },
    });
    return status.ok() ? reactor_ : Finish(status);
  }

 private:
  Method method_;
  grpc::CallbackServerContext* context_;
  grpc::ServerUnaryReactor* reactor_;
  Metrics& metrics_;
  absl::Time start_ = absl::Now();
};

}  // namespace

grpc::ServerUnaryReactor* RecommenderService::Recommend(grpc::CallbackServerContext* context,
                                                        const v1::RecommendRequest* request,
                                                        v1::RecommendResponse* response) {
  const Rpc rpc(Method::kRecommend, context, metrics_);
  if (const absl::Status status = CheckLimits(*request); !status.ok()) return rpc.Finish(status);
  return rpc.Submit(batcher_, {{request, response}},
                    [](std::span<const Call> calls) { return calls.front().status; });
}

grpc::ServerUnaryReactor* RecommenderService::BatchRecommend(grpc::CallbackServerContext* context,
                                                             const v1::BatchRecommendRequest* batch,
                                                             v1::BatchRecommendResponse* results) {
  const Rpc rpc(Method::kBatchRecommend, context, metrics_);
  if (const absl::Status status = CheckLimits(*batch); !status.ok()) return rpc.Finish(status);
  return rpc.Submit(batcher_, CallsOf(*batch, *results), [results](std::span<const Call> calls) {
    RecordErrors(calls, *results);
    return absl::OkStatus();
  });
}

grpc::ServerUnaryReactor* RecommenderService::GetModel(grpc::CallbackServerContext* context,
                                                       const v1::GetModelRequest* /*request*/,
                                                       v1::GetModelResponse* response) {
  const Rpc rpc(Method::kGetModel, context, metrics_);
  *response = model_;
  return rpc.Finish(absl::OkStatus());
}

}  // namespace spare
