#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <memory>
#include <string>
#include <vector>

#include "server/batcher.h"
#include "server/deployment.h"
#include "server/metrics.h"
#include "server/shown_log.h"
#include "server/tracer.h"
#include "spare/v1/catalog.pb.h"

namespace spare {

// What a transport knows of one call.
struct Caller {
  absl::Time deadline = absl::InfiniteFuture();
  std::string authorization;
  TraceHeaders trace;
  std::function<bool()> has_gone = [] { return false; };

  // Runs exactly once, on any thread. The request and the response must last until then.
  std::function<void(const absl::Status&)> finish;
};

// The calls of the API, whichever transport brings them: limits, authorisation, batching, metrics
// and traces. The Catalog's calls block, and the others return at once.
class Api {
 public:
  // All must outlive the Api. The last two may be null.
  struct Parts {
    Deployment* deployment;
    Batcher* batcher;
    Metrics* metrics;
    const Tracer* tracer;
    ShownLog* shown_log;
  };

  // With an empty token, the Catalog's calls are all refused.
  Api(Parts parts, const std::string& admin_token);

  void Handle(const v1::RecommendRequest& request, v1::RecommendResponse& response, Caller caller);
  void Handle(const v1::BatchRecommendRequest& request, v1::BatchRecommendResponse& response,
              Caller caller);
  void Handle(const v1::RankRequest& request, v1::RankResponse& response, Caller caller);
  void Handle(const v1::GetModelRequest& request, v1::GetModelResponse& response, Caller caller);
  void Handle(const v1::UpdateItemsRequest& request, v1::UpdateItemsResponse& response,
              Caller caller);
  void Handle(const v1::GetItemRequest& request, v1::GetItemResponse& response, Caller caller);
  void Handle(const v1::ListItemsRequest& request, v1::ListItemsResponse& response, Caller caller);

  // Handles a call and waits for its end.
  template <typename Request, typename Response>
  absl::Status Await(const Request& request, Response& response, Caller caller) {
    const auto end = std::make_shared<std::promise<absl::Status>>();
    caller.finish = [end](const absl::Status& status) { end->set_value(status); };
    Handle(request, response, std::move(caller));
    return end->get_future().get();
  }

  // For a transport to check before it reads a body, and to count a call that it refuses itself.
  absl::Status Authorise(Method method, const Caller& caller) const;
  void CountRefusal(Method method, const absl::Status& status) const;

  bool IsReady() const { return !draining_ && parts_.deployment->serving()->current != nullptr; }

  // It is no longer ready, but still answers.
  void Drain() { draining_ = true; }

 private:
  struct Exchange;
  using Conclude = std::function<absl::Status(std::span<const Call>)>;

  // Has `calls` answered, and then finishes with the status that `conclude` makes of them.
  void Submit(Method method, Caller caller, const absl::Status& checked, std::vector<Call> calls,
              Conclude conclude);

  // Runs `work` on this thread, if the caller may.
  void Run(Method method, Caller caller, absl::FunctionRef<absl::Status(const Serving&)> work);

  void Observe(const Exchange& exchange, const absl::Status& status,
               std::span<const Call> calls) const;

  Parts parts_;
  std::string token_hash_;
  std::atomic<bool> draining_ = false;
};

}  // namespace spare
