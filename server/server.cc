#include "server/server.h"

#include <chrono>
#include <cstdint>
#include <mutex>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/time/clock.h"
#include "core/status.h"
#include "core/text.h"
#include "grpc/health/v1/health.pb.h"
#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/health_check_service_interface.h"
#include "grpcpp/security/server_credentials.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "server/batcher.h"
#include "server/metrics.h"
#include "server/service.h"

namespace spare {
namespace {

// Well above the largest single request within the limits, so that those get their own message.
constexpr int kMaxMessageBytes = 64 << 20;
constexpr std::chrono::seconds kDrainTime(10);

absl::StatusOr<std::string> HostOf(std::string_view flag, const std::string& address) {
  const size_t colon = address.rfind(':');
  uint32_t port = 0;
  if (colon == std::string::npos || colon == 0 ||
      !absl::SimpleAtoi(address.substr(colon + 1), &port) || port > UINT16_MAX) {
    return BadInput(flag, " must be HOST:PORT, not ", Quoted(address));
  }
  return address.substr(0, colon);
}

// Neither library says why it could not bind.
absl::Status CannotListen(std::string_view flag, std::string_view address) {
  return absl::UnavailableError(absl::StrCat(
      "cannot listen on ", Printable(address),
      ": the port is in use, or the address is not open to this process; choose another with ",
      flag));
}

// Fills a thread's buffers and the libraries' caches, by asking about popular items.
void WarmUp(const Recommender& recommender) {
  const v1::RecommendRequest empty;
  v1::RecommendResponse popular;
  Call call = {&empty, &popular};
  recommender.Recommend({&call, 1});

  v1::BatchRecommendRequest batch;
  for (size_t size = 1; size <= Recommender::kBatchSize; size *= 4) {
    while (batch.requests().size() < size) {
      v1::Session& session = *batch.add_requests()->mutable_session();
      for (const auto& item : popular.items()) session.add_events()->set_item_id(item.item_id());
    }
    recommender.BatchRecommend(batch).IgnoreError();
  }
}

class GrpcServer : public Server {
 public:
  GrpcServer(int threads, std::shared_ptr<const Recommender> recommender)
      : recommender_(std::move(recommender)),
        metrics_(recommender_->info()),
        batcher_({.workers = threads,
                  .max_batch = Recommender::kBatchSize,
                  .warm_up = [this] { Timed(Stage::kWarmUp, [&] { WarmUp(*recommender_); }); },
                  .answer = [this](auto calls, auto waited) { Answer(calls, waited); }}),
        service_(recommender_->info(), batcher_, metrics_) {}

  ~GrpcServer() override {
    if (server_ != nullptr) {
      server_->GetHealthCheckService()->Shutdown();
      server_->Shutdown(std::chrono::system_clock::now() + kDrainTime);
    }
    metrics_.StopExposing();
  }

  absl::Status Listen(const ServerOptions& options) {
    SPARE_ASSIGN_OR_RETURN(const std::string host, HostOf("--listen", options.listen));
    SPARE_ASSIGN_OR_RETURN(const std::string metrics_host, HostOf("--metrics", options.metrics));
    const absl::StatusOr<int> metrics_port =
        metrics_.Expose(options.metrics, [this] { return batcher_.queued(); });
    if (!metrics_port.ok()) return CannotListen("--metrics", options.metrics);

    static std::once_flag once;
    std::call_once(once, [] {
      grpc::EnableDefaultHealthCheckService(true);
      google::protobuf::LinkMessageReflection<grpc::health::v1::HealthCheckRequest>();
      grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    });
    int port = 0;
    grpc::ServerBuilder builder;
    builder.AddListeningPort(options.listen, grpc::InsecureServerCredentials(), &port);
    // Otherwise two servers could share a port silently.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
    builder.RegisterService(&service_);
    server_ = builder.BuildAndStart();
    if (server_ == nullptr) return CannotListen("--listen", options.listen);
    server_->GetHealthCheckService()->SetServingStatus(v1::Recommender::service_full_name(), true);

    address_ = absl::StrCat(host, ":", port);
    metrics_address_ = absl::StrCat(metrics_host, ":", *metrics_port);
    return absl::OkStatus();
  }

  const std::string& address() const override { return address_; }
  const std::string& metrics_address() const override { return metrics_address_; }

 private:
  void Timed(Stage stage, absl::FunctionRef<void()> work) {
    const absl::Time start = absl::Now();
    work();
    metrics_.CountStage(stage, absl::Now() - start);
  }

  void Answer(std::span<Call> calls, absl::Duration waited) {
    metrics_.CountStage(Stage::kQueue, waited);
    Timed(Stage::kInference, [&] { recommender_->Recommend(calls); });
    metrics_.CountBatch(calls);
  }

  // Each is used by those after it, and so outlives them.
  std::shared_ptr<const Recommender> recommender_;
  Metrics metrics_;
  Batcher batcher_;
  RecommenderService service_;
  std::unique_ptr<grpc::Server> server_;

  std::string address_;
  std::string metrics_address_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(
    const ServerOptions& options, std::shared_ptr<const Recommender> recommender) {
  auto server = std::make_unique<GrpcServer>(options.threads, std::move(recommender));
  SPARE_RETURN_IF_ERROR(server->Listen(options));
  return server;
}

}  // namespace spare
