#include "server/server.h"

#include <cstdint>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/time/clock.h"
#include "core/status.h"
#include "core/text.h"
#include "recommend/pipeline.h"

namespace spare {
namespace {

// Calls `bind(host, port)`, which returns the port that it took or 0, and returns that address.
absl::StatusOr<std::string> Bind(std::string_view flag, const std::string& address,
                                 absl::FunctionRef<int(const std::string&, int)> bind) {
  const size_t colon = address.rfind(':');
  uint32_t port = 0;
  if (colon == std::string::npos || colon == 0 ||
      !absl::SimpleAtoi(address.substr(colon + 1), &port) || port > UINT16_MAX) {
    return BadInput(flag, " must be HOST:PORT, not ", Quoted(address));
  }
  const std::string host = address.substr(0, colon);
  if (const int taken = bind(host, static_cast<int>(port)); taken > 0)
    return absl::StrCat(host, ":", taken);
  // None of the libraries says why it could not.
  return absl::UnavailableError(absl::StrCat(
      "cannot listen on ", Printable(address),
      ": the port is in use, or the address is not open to this process; choose another with ",
      flag));
}

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options) {
  std::unique_ptr<Server> server(new Server);
  SPARE_RETURN_IF_ERROR(server->Prepare(options));
  SPARE_RETURN_IF_ERROR(server->OpenLogs(options));
  SPARE_RETURN_IF_ERROR(server->Load(options));
  SPARE_RETURN_IF_ERROR(server->Listen(options));
  server->reloader_->Watch();
  server->follower_->Watch();
  server->placement_follower_->Watch(options.poll_interval);
  return server;
}

Server::~Server() {
  Drain();
  const absl::Time deadline = absl::Now() + absl::Seconds(10);
  for (Listener* listener : {http_.get(), grpc_.get()}) {
    if (listener != nullptr) listener->StopBy(deadline);
  }
  placement_follower_.reset();
  follower_.reset();
  reloader_.reset();
  grpc_.reset();
  http_.reset();
  health_.reset();
  metrics_.StopExposing();
}

void Server::Drain() {
  if (api_ != nullptr) api_->Drain();
  UpdateHealth();
}

void Server::UpdateHealth() {
  for (Listener* listener : {grpc_.get(), health_.get()}) {
    if (listener != nullptr) listener->UpdateHealth();
  }
}

absl::Status Server::Prepare(const ServerOptions& options) {
  const Store store(options.store);
  if (const absl::Status found = store.PeekAtPointers().status(); absl::IsNotFound(found))
    return found;
  if (options.tls != TlsFiles()) {
    SPARE_ASSIGN_OR_RETURN(certificates_, Certificates::Open(options.tls, options.log));
  }
  if (!options.otlp_endpoint.empty())
    tracer_ = std::make_unique<Tracer>(options.otlp_endpoint, options.trace_share, options.log);
  SPARE_ASSIGN_OR_RETURN(
      auto state, OpenState(store, options.state,
                            options.admin_token.empty() ? StateAccess::kShare : StateAccess::kOwn));
  deployment_ = std::make_unique<Deployment>(std::move(state));
  follower_ = std::make_unique<StateFollower>(*deployment_, options.log, [this](bool is_in_step) {
    metrics_.SetStateInStep(is_in_step);
    UpdateHealth();
  });
  return follower_->Start();
}

absl::Status Server::OpenLogs(const ServerOptions& options) {
  const auto open = [&](const std::string& location, const char* name) {
    auto log =
        RollingLog::Open({location, options.spool, options.log, [this, name](absl::Duration delay) {
                            metrics_.SetUploadDelay(name, delay);
                          }});
    return log.ok() ? std::move(log) : WithContext(log.status(), absl::StrCat("--", name, "-log"));
  };
  if (!options.impression_log.empty()) {
    SPARE_ASSIGN_OR_RETURN(auto log, open(options.impression_log, "shown"));
    impression_log_ =
        std::make_unique<ImpressionLog>(std::move(log), options.log_sessions, metrics_);
  }
  if (!options.event_log.empty()) {
    SPARE_ASSIGN_OR_RETURN(auto log, open(options.event_log, "event"));
    recorder_ = std::make_unique<EventRecorder>(std::move(log), *deployment_, metrics_);
  }
  return absl::OkStatus();
}

absl::Status Server::Load(const ServerOptions& options) {
  placement_follower_ = std::make_unique<PlacementFollower>(
      Store(options.store, /*keep_copies=*/true), *deployment_, options.log,
      std::bind_front(&Metrics::SetPlacements, &metrics_));
  const auto on_poll = [this](const Serving& serving, bool is_up_to_date) {
    metrics_.SetServing(serving, is_up_to_date);
    UpdateHealth();
  };
  reloader_ = std::make_unique<Reloader>(
      Store(options.store, /*keep_copies=*/true), *deployment_,
      Reloader::Options{options.device, options.exact, options.poll_interval, options.log,
                        [this](bool succeeded) { metrics_.CountReload(succeeded); }, on_poll});
  SPARE_RETURN_IF_ERROR(reloader_->LoadFirst());
  // Loading may have taken minutes.
  SPARE_RETURN_IF_ERROR(follower_->Start());
  SPARE_RETURN_IF_ERROR(placement_follower_->Start());

  const auto warm_up = [this] {
    const absl::Time start = absl::Now();
    if (const Recommender::Shared current = deployed()->current) current->WarmUp().IgnoreError();
    metrics_.CountStage(Stage::kWarmUp, absl::Now() - start);
  };
  const auto observe = [this, on_fatal = options.on_fatal](Calls calls, absl::Duration waited,
                                                           absl::Duration took) {
    metrics_.CountStage(Stage::kQueue, waited);
    metrics_.CountBatch(calls, took);
    for (const Call* call : calls) {
      if (HasCause(call->status, Cause::kDeviceLost)) return on_fatal(call->status);
    }
  };
  // While one worker waits for the GPU, another prepares the next batch.
  const int workers = std::max(options.threads, options.device == Device::kCpu ? 1 : 2);
  batcher_ = std::make_unique<Batcher>(
      Batcher::Options{.workers = workers,
                       .max_batch = Recommender::kBatchSize,
                       .max_queued = static_cast<size_t>(options.max_queued),
                       .warm_up = warm_up,
                       .answer = Answer,
                       .observe = observe,
                       .quick = absl::Microseconds(options.device == Device::kCpu ? 1000 : 0)});
  api_ = std::make_unique<Api>(Api::Parts{deployment_.get(), batcher_.get(), &metrics_,
                                          tracer_.get(), impression_log_.get(), recorder_.get()},
                               options.admin_token, options.events_token);
  return absl::OkStatus();
}

absl::Status Server::Listen(const ServerOptions& options) {
  const Addresses& wanted = options.addresses;
  const auto expose = [&](const std::string& /*host*/, int /*port*/) {
    return metrics_.Expose(wanted.metrics, [this] { return batcher_->queued(); }).value_or(0);
  };
  const auto grpc = [&](const std::string& host, int port) {
    grpc_ = ListenForGrpc(host, port, *api_, certificates_.get(), options.connection_age);
    return grpc_ == nullptr ? 0 : grpc_->port();
  };
  const auto http = [&](const std::string& host, int port) {
    http_ = ListenForHttp(host, port, *api_, certificates_.get(), options.http, options.threads);
    return http_ == nullptr ? 0 : http_->port();
  };
  const auto health = [&](const std::string& host, int port) {
    health_ = ListenForHealth(host, port, *api_);
    return health_ == nullptr ? 0 : health_->port();
  };
  SPARE_ASSIGN_OR_RETURN(addresses_.metrics, Bind("--metrics", wanted.metrics, expose));
  SPARE_ASSIGN_OR_RETURN(addresses_.listen, Bind("--listen", wanted.listen, grpc));
  if (!wanted.http.empty()) {
    SPARE_ASSIGN_OR_RETURN(addresses_.http, Bind("--http", wanted.http, http));
  }
  if (!wanted.health.empty()) {
    SPARE_ASSIGN_OR_RETURN(addresses_.health, Bind("--health", wanted.health, health));
  }
  return absl::OkStatus();
}

}  // namespace spare
