#include <algorithm>
#include <functional>
#include <mutex>
#include <optional>

#include "absl/strings/str_cat.h"
#include "grpc/credentials.h"
#include "grpc/health/v1/health.pb.h"
#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/health_check_service_interface.h"
#include "grpcpp/resource_quota.h"
#include "grpcpp/security/server_credentials.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "server/transport/listener.h"
#include "spare/v1/catalog.grpc.pb.h"
#include "spare/v1/events.grpc.pb.h"
#include "spare/v1/recommender.grpc.pb.h"

namespace spare {
namespace {

constexpr int kMaxCallsOnConnection = 12000;  // Enough to overfill the default queue.

// For messages that are still arriving, which the Api cannot see. Past it, gRPC slows the senders
// down, and then cancels calls with RESOURCE_EXHAUSTED.
constexpr size_t kTransportBytes = size_t{384} << 20;

Caller CallerOf(Method method, const grpc::CallbackServerContext* context) {
  Caller caller = {.method = method,
                   .deadline = absl::FromChrono(context->deadline()),
                   .has_gone = [context] { return context->IsCancelled(); }};
  for (const auto& [name, value] : context->client_metadata()) {
    if (name == "authorization") caller.authorization.assign(value.data(), value.size());
    if (name == "traceparent") caller.trace.parent.assign(value.data(), value.size());
    if (name == "tracestate") caller.trace.state.assign(value.data(), value.size());
  }
  return caller;
}

std::string Flatten(const grpc::ByteBuffer& buffer) {
  std::vector<grpc::Slice> slices;
  std::ignore = buffer.Dump(&slices);  // It fails only for a buffer that holds nothing.
  std::string bytes;
  bytes.reserve(buffer.Length());
  for (const grpc::Slice& slice : slices)
    bytes.append(reinterpret_cast<const char*>(slice.begin()), slice.size());
  return bytes;
}

// The reply lives until gRPC has sent its last piece, or given up.
grpc::ByteBuffer BufferOf(Reply reply) {
  using Owner = std::shared_ptr<Reply>;
  const Owner owner = std::make_shared<Reply>(std::move(reply));
  std::vector<grpc::Slice> slices;
  for (std::string& piece : owner->pieces) {
    slices.emplace_back(
        piece.data(), piece.size(), [](void* share) { delete static_cast<Owner*>(share); },
        new Owner(owner));
  }
  return {slices.data(), slices.size()};
}

// A generated service whose calls all go to the Api as bytes, so that it can look at a request
// before parsing it. On the callback API, so that no gRPC thread waits for a reply.
template <typename Generated>
class RawService : public Generated::Service {
 public:
  explicit RawService(Api& api) : api_(api) {
    const auto& service = *google::protobuf::DescriptorPool::generated_pool()->FindServiceByName(
        Generated::service_full_name());
    for (int i = 0; i < service.method_count(); ++i) {
      const auto method = static_cast<Method>(
          std::ranges::find(kMethodNames, service.method(i)->name()) - kMethodNames.begin());
      this->MarkMethodRawCallback(
          i, new grpc::internal::CallbackUnaryHandler<grpc::ByteBuffer, grpc::ByteBuffer>(
                 std::bind_front(&RawService::Handle, this, method)));
    }
  }

 private:
  grpc::ServerUnaryReactor* Handle(Method method, grpc::CallbackServerContext* context,
                                   const grpc::ByteBuffer* request, grpc::ByteBuffer* response) {
    grpc::ServerUnaryReactor* const reactor = context->DefaultReactor();
    Caller caller = CallerOf(method, context);
    caller.finish = [reactor, response](absl::StatusOr<Reply> reply) {
      const grpc::Status status(static_cast<grpc::StatusCode>(reply.status().code()),
                                std::string(reply.status().message()));
      if (reply.ok()) *response = BufferOf(*std::move(reply));
      reactor->Finish(status);
    };
    absl::StatusOr<HeldMemory> memory = api_.Authorise(caller);
    const absl::Status status = memory.ok() ? (*memory)->Add(request->Length()) : memory.status();
    if (!status.ok()) {
      api_.CountRefusal(method, status);
      caller.finish(status);
      return reactor;
    }
    std::string body = Flatten(*request);
    const_cast<grpc::ByteBuffer*>(request)->Clear();  // Or it would stay until the call ends.
    api_.Handle(std::move(body), *std::move(memory), std::move(caller));
    return reactor;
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
      : api_(api), source_{certificates}, recommender_(api), catalog_(api), events_(api) {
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
    // gRPC limits a compressed message's size only as it is sent, and would unpack gigabytes.
    builder.AddChannelArgument(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0);
    builder.SetResourceQuota(grpc::ResourceQuota().Resize(kTransportBytes));
    if (connection_age > absl::ZeroDuration())
      builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_AGE_MS,
                                 static_cast<int>(absl::ToInt64Milliseconds(connection_age)));
    if (!is_health_only) {
      builder.RegisterService(&recommender_);
      builder.RegisterService(&catalog_);
      builder.RegisterService(&events_);
    }
    server_ = builder.BuildAndStart();
    if (server_ == nullptr) return;
    UpdateHealth();
    server_->GetHealthCheckService()->SetServingStatus("live", true);
  }

  ~GrpcListener() override {
    if (server_ != nullptr) server_->Shutdown(absl::ToChronoTime(stop_by_));
  }

  void StopBy(absl::Time deadline) override { stop_by_ = deadline; }

  int port() const override { return server_ == nullptr ? 0 : port_; }

  void UpdateHealth() final {
    const std::scoped_lock lock(mutex_);
    const bool is_ready = api_.IsReady();
    const std::pair health(is_ready, api_.IsRecording());
    if (std::exchange(last_health_, health) == health) return;
    server_->GetHealthCheckService()->SetServingStatus(v1::Events::service_full_name(),
                                                       health.second);
    for (const char* service :
         {"", v1::Recommender::service_full_name(), v1::Catalog::service_full_name()})
      server_->GetHealthCheckService()->SetServingStatus(service, is_ready);
  }

 private:
  Api& api_;
  RenewedCredentials::Source source_;
  RawService<v1::Recommender> recommender_;
  RawService<v1::Catalog> catalog_;
  RawService<v1::Events> events_;
  absl::Time stop_by_;
  int port_ = 0;
  std::mutex mutex_;
  std::optional<std::pair<bool, bool>> last_health_;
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
