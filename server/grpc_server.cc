#include <array>
#include <chrono>
#include <mutex>
#include <optional>

#include "absl/strings/str_cat.h"
#include "grpc/credentials.h"
#include "grpc/health/v1/health.pb.h"
#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/health_check_service_interface.h"
#include "grpcpp/security/server_credentials.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "server/listener.h"
#include "spare/v1/catalog.grpc.pb.h"
#include "spare/v1/recommender.grpc.pb.h"

namespace spare {
namespace {

constexpr std::chrono::seconds kDrainTime(10);
constexpr int kMaxCallsOnConnection = 12000;  // Enough to overfill the default queue.

grpc::Status ToGrpc(const absl::Status& status) {
  return {static_cast<grpc::StatusCode>(status.code()), std::string(status.message())};
}

Caller CallerOf(const grpc::ServerContextBase* context) {
  Caller caller = {.deadline = absl::FromChrono(context->deadline())};
  for (const auto& [name, value] : context->client_metadata()) {
    if (name == "authorization") caller.authorization.assign(value.data(), value.size());
    if (name == "traceparent") caller.trace.parent.assign(value.data(), value.size());
    if (name == "tracestate") caller.trace.state.assign(value.data(), value.size());
  }
  return caller;
}

// A call's messages lie in one block, and not in a few dozen allocations.
class ArenaMessages : public grpc::MessageAllocator<v1::RecommendRequest, v1::RecommendResponse> {
  class Holder final : public grpc::MessageHolder<v1::RecommendRequest, v1::RecommendResponse> {
   public:
    Holder() {
      set_request(google::protobuf::Arena::Create<v1::RecommendRequest>(&arena_));
      set_response(google::protobuf::Arena::Create<v1::RecommendResponse>(&arena_));
    }

    void Release() override { delete this; }

   private:
    alignas(8) std::array<char, 6144> block_;
    google::protobuf::Arena arena_{block_.data(), block_.size()};
  };

  Holder* AllocateMessages() override { return new Holder; }
};

// On the callback API, so that no gRPC thread waits for the batcher.
class RecommenderService : public v1::Recommender::CallbackService {
 public:
  explicit RecommenderService(Api& api) : api_(api) { SetMessageAllocatorFor_Recommend(&arenas_); }

 private:
  using Context = grpc::CallbackServerContext;
  using Reactor = grpc::ServerUnaryReactor;

  Reactor* Recommend(Context* context, const v1::RecommendRequest* request,
                     v1::RecommendResponse* response) override {
    return Handle(context, *request, *response);
  }
  Reactor* BatchRecommend(Context* context, const v1::BatchRecommendRequest* request,
                          v1::BatchRecommendResponse* response) override {
    return Handle(context, *request, *response);
  }
  Reactor* Rank(Context* context, const v1::RankRequest* request,
                v1::RankResponse* response) override {
    return Handle(context, *request, *response);
  }
  Reactor* GetModel(Context* context, const v1::GetModelRequest* request,
                    v1::GetModelResponse* response) override {
    return Handle(context, *request, *response);
  }

  Reactor* Handle(Context* context, const auto& request, auto& response) {
    Reactor* const reactor = context->DefaultReactor();
    Caller caller = CallerOf(context);
    caller.has_gone = [context] { return context->IsCancelled(); };
    caller.finish = [reactor](const absl::Status& status) { reactor->Finish(ToGrpc(status)); };
    api_.Handle(request, response, std::move(caller));
    return reactor;
  }

  Api& api_;
  ArenaMessages arenas_;
};

// On the synchronous API, since an update waits for the disk.
class CatalogService : public v1::Catalog::Service {
 public:
  explicit CatalogService(Api& api) : api_(api) {}

 private:
  grpc::Status UpdateItems(grpc::ServerContext* context, const v1::UpdateItemsRequest* request,
                           v1::UpdateItemsResponse* response) override {
    return ToGrpc(api_.Await(*request, *response, CallerOf(context)));
  }
  grpc::Status GetItem(grpc::ServerContext* context, const v1::GetItemRequest* request,
                       v1::GetItemResponse* response) override {
    return ToGrpc(api_.Await(*request, *response, CallerOf(context)));
  }
  grpc::Status ListItems(grpc::ServerContext* context, const v1::ListItemsRequest* request,
                         v1::ListItemsResponse* response) override {
    return ToGrpc(api_.Await(*request, *response, CallerOf(context)));
  }

  Api& api_;
};

// gRPC's own file watcher would take up a certificate before its key has been renewed.
class RenewedCredentials : public grpc::ServerCredentials {
 public:
  struct Source {
    Certificates* certificates;
    std::shared_ptr<const Certificates::Set> given;  // gRPC makes one call at a time.
  };

  explicit RenewedCredentials(Source& source)
      : ServerCredentials(grpc_ssl_server_credentials_create_with_options(
            grpc_ssl_server_credentials_create_options_using_config_fetcher(
                source.certificates->is_mutual()
                    ? GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY
                    : GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE,
                Fetch, &source))) {}

 private:
  static grpc_ssl_certificate_config_reload_status Fetch(
      void* data, grpc_ssl_server_certificate_config** config) {
    Source& source = *static_cast<Source*>(data);
    const auto current = source.certificates->Current();
    if (std::exchange(source.given, current) == current)
      return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
    const TlsFiles& pem = current->pem;
    const grpc_ssl_pem_key_cert_pair pair = {pem.key.c_str(), pem.cert.c_str()};
    *config = grpc_ssl_server_certificate_config_create(
        pem.client_ca.empty() ? nullptr : pem.client_ca.c_str(), &pair, 1);
    return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
  }
};

class GrpcListener : public Listener {
 public:
  GrpcListener(const std::string& address, Api& api, Certificates* certificates,
               absl::Duration connection_age, bool is_health_only)
      : api_(api), source_{certificates}, recommender_(api), catalog_(api) {
    static std::once_flag once;
    std::call_once(once, [] {
      grpc::EnableDefaultHealthCheckService(true);
      google::protobuf::LinkMessageReflection<grpc::health::v1::HealthCheckRequest>();
      grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    });
    grpc::ServerBuilder builder;
    builder.AddListeningPort(address,
                             certificates == nullptr
                                 ? grpc::InsecureServerCredentials()
                                 : std::make_shared<RenewedCredentials>(source_),
                             &port_);
    // Otherwise two servers could share a port silently.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    // Bounds what one connection can pile up in the transport, where the batcher cannot see it.
    builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, kMaxCallsOnConnection);
    builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);  // Nothing reads its counts.
    builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
    if (connection_age > absl::ZeroDuration())
      builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_AGE_MS,
                                 static_cast<int>(absl::ToInt64Milliseconds(connection_age)));
    if (!is_health_only) {
      builder.RegisterService(&recommender_);
      builder.RegisterService(&catalog_);
    }
    server_ = builder.BuildAndStart();
    if (server_ == nullptr) return;
    UpdateHealth();
    server_->GetHealthCheckService()->SetServingStatus("live", true);
  }

  ~GrpcListener() override {
    if (server_ != nullptr) server_->Shutdown(std::chrono::system_clock::now() + kDrainTime);
  }

  int port() const override { return server_ == nullptr ? 0 : port_; }

  void UpdateHealth() final {
    const std::scoped_lock lock(mutex_);
    const bool is_ready = api_.IsReady();
    if (std::exchange(was_ready_, is_ready) == is_ready) return;
    for (const char* service :
         {"", v1::Recommender::service_full_name(), v1::Catalog::service_full_name()})
      server_->GetHealthCheckService()->SetServingStatus(service, is_ready);
  }

 private:
  Api& api_;
  RenewedCredentials::Source source_;
  RecommenderService recommender_;
  CatalogService catalog_;
  int port_ = 0;
  std::mutex mutex_;
  std::optional<bool> was_ready_;
  std::unique_ptr<grpc::Server> server_;
};

std::unique_ptr<Listener> IfBound(std::unique_ptr<Listener> listener) {
  return listener->port() == 0 ? nullptr : std::move(listener);
}

}  // namespace

std::unique_ptr<Listener> ListenForGrpc(const std::string& host, int port, Api& api,
                                        Certificates* certificates, absl::Duration connection_age) {
  return IfBound(std::make_unique<GrpcListener>(absl::StrCat(host, ":", port), api, certificates,
                                                connection_age, false));
}

std::unique_ptr<Listener> ListenForHealth(const std::string& host, int port, Api& api) {
  return IfBound(std::make_unique<GrpcListener>(absl::StrCat(host, ":", port), api, nullptr,
                                                absl::ZeroDuration(), true));
}

}  // namespace spare
