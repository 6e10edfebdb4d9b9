#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "server/api/event_recorder.h"
#include "server/runtime/batcher.h"
#include "server/runtime/deployment.h"
#include "server/runtime/memory_budget.h"
#include "server/telemetry/impression_log.h"
#include "server/telemetry/metrics.h"
#include "server/telemetry/tracer.h"
#include "spare/v1/catalog.pb.h"

namespace spare {

// A request's or a reply's bytes count against the memory budget for as long as this lives.
using HeldMemory = std::shared_ptr<MemoryBudget::Reservation>;

struct Reply {
  std::vector<std::string> pieces;
  HeldMemory memory;
};

// What a transport knows of one call.
struct Caller {
  Method method;
  Encoding encoding = Encoding::kProtobuf;
  absl::Time deadline = absl::InfiniteFuture();
  absl::Duration max_wait = absl::InfiniteDuration();  // As in Batcher::Job.
  std::string authorization;
  TraceHeaders trace;
  std::function<bool()> has_gone = [] { return false; };

  // Runs exactly once, on any thread. `has_gone` is not called after it.
  std::function<void(absl::StatusOr<Reply>)> finish;
};

// The calls of the API, whichever transport brings them: authorisation, parsing, limits, admission,
// batching, metrics and traces. No method blocks. Safe to call from several threads.
class Api {
 public:
  // All must outlive the Api. The last three may be null.
  struct Parts {
    Deployment* deployment;
    Batcher* batcher;
    Metrics* metrics;
    const Tracer* tracer;
    ImpressionLog* impression_log;
    EventRecorder* recorder;
  };

  // A service whose token is empty refuses all calls. One for events needs a recorder.
  Api(Parts parts, const std::string& admin_token, const std::string& events_token);
  ~Api();

  // The first step of a call, before its body is read. The transport adds the body's bytes to the
  // result as they come, and then calls Handle, or CountRefusal if anything has failed.
  absl::StatusOr<HeldMemory> Authorise(const Caller& caller) const;
  void CountRefusal(Method method, const absl::Status& status) const;

  void Handle(std::string body, HeldMemory memory, Caller caller);

  bool IsReady() const { return !draining_ && parts_.deployment->serving()->current != nullptr; }

  // Events are recorded even before there is a version.
  bool IsRecording() const { return !draining_ && parts_.recorder != nullptr; }

  // It is no longer ready, but still answers.
  void Drain() { draining_ = true; }
  bool is_draining() const { return draining_; }

 private:
  struct Exchange;
  struct Threads;
  using Shared = std::shared_ptr<Exchange>;

  // Each of these returns an error to finish the call with, or else has seen to its finishing.
  absl::Status Start(const Shared& exchange);
  absl::Status Serve(const Shared& exchange, const v1::RecommendRequest& request);
  absl::Status Serve(const Shared& exchange, const v1::BatchRecommendRequest& request);
  absl::Status Serve(const Shared& exchange, const v1::RankRequest& request);
  absl::Status Serve(const Shared& exchange, const v1::GetModelRequest& request);
  absl::Status Serve(const Shared& exchange, const v1::UpdateItemsRequest& request);
  absl::Status Serve(const Shared& exchange, const v1::GetItemRequest& request);
  absl::Status Serve(const Shared& exchange, const v1::ListItemsRequest& request);
  absl::Status Serve(const Shared& exchange, const v1::SearchItemsRequest& request);
  absl::Status Serve(const Shared& exchange, const v1::RecordRequest& request);
  absl::Status Respond(Exchange& exchange, const google::protobuf::Message& response);

  // Has `calls` answered. `write` puts the call at a place into the reply.
  absl::Status Submit(const Shared& exchange, std::vector<Call> calls,
                      std::function<absl::Status(size_t, const Call&, Checkpoint)> write);

  void Finish(Exchange& exchange, absl::Status status, std::span<const Call> calls = {}) const;

  Parts parts_;
  std::string admin_token_hash_;
  std::string events_token_hash_;
  std::atomic<int> searches_ = 0;  // Waiting or running.
  std::atomic<bool> draining_ = false;
  MemoryBudget budget_;
  std::unique_ptr<Threads> threads_;
};

}  // namespace spare
