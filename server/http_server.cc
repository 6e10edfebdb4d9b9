#include <httplib.h>

#include <thread>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "core/status.h"
#include "core/text.h"
#include "google/protobuf/json/json.h"
#include "server/listener.h"
#include "server/openapi.h"

namespace spare {
namespace {

constexpr char kJson[] = "application/json";

// An open connection holds a thread.
constexpr size_t kIdleThreads = 4;
constexpr size_t kMaxConnections = 1024;

int HttpStatus(absl::StatusCode code) {
  using enum absl::StatusCode;
  static const std::map<absl::StatusCode, int> kStatuses = {
      {kInvalidArgument, 400}, {kUnauthenticated, 401}, {kPermissionDenied, 403},
      {kNotFound, 404},        {kAborted, 409},         {kResourceExhausted, 429},
      {kCancelled, 499},       {kUnavailable, 503}};
  return kStatuses.contains(code) ? kStatuses.at(code) : 500;
}

void Send(const google::protobuf::Message& message, httplib::Response& response) {
  std::string json;
  const absl::Status status = google::protobuf::json::MessageToJsonString(
      message, &json,
      {.always_print_fields_with_no_presence = true, .preserve_proto_field_names = true});
  if (!status.ok()) response.status = 500;
  response.set_content(json + "\n", kJson);
}

void SendError(const absl::Status& status, int http_status, httplib::Response& response) {
  v1::Error error;
  error.set_code(status.raw_code());
  error.set_message(status.message());
  response.status = http_status;
  if (absl::IsUnauthenticated(status)) response.set_header("WWW-Authenticate", "Bearer");
  Send(error, response);
}

absl::Status Parse(std::string_view body, google::protobuf::Message& message) {
  if (body.empty()) return absl::OkStatus();
  absl::Status status = google::protobuf::json::JsonStringToMessage(body, &message);
  if (status.ok()) return status;
  std::string text = Printable(status.message().substr(0, 500));
  absl::RemoveExtraAsciiWhitespace(&text);
  return BadInput(text.starts_with("invalid JSON") ? "" : "invalid JSON: ", text);
}

// Every handshake takes its certificates from the newest set.
std::unique_ptr<httplib::Server> MakeTlsServer(Certificates& certificates) {
  return std::make_unique<httplib::SSLServer>([&](httplib::tls::ctx_t handle) {
    auto* const context = static_cast<SSL_CTX*>(handle);
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    // A resumed session would outlive a change of the clients' authority.
    SSL_CTX_set_options(context, SSL_OP_NO_TICKET);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(context, 0);
    if (certificates.is_mutual())
      SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
    const auto choose = [](SSL* connection, int* /*alert*/, void* source) {
      const auto current = static_cast<Certificates*>(source)->Current();
      return SSL_set_SSL_CTX(connection, current->context.get()) == nullptr
                 ? SSL_CLIENT_HELLO_ERROR
                 : SSL_CLIENT_HELLO_SUCCESS;
    };
    SSL_CTX_set_client_hello_cb(context, choose, &certificates);
    return true;
  });
}

class HttpListener : public Listener {
 public:
  HttpListener(Api& api, Certificates* certificates, std::map<std::string, Page> pages)
      : api_(api),
        pages_(std::move(pages)),
        server_(certificates == nullptr ? std::make_unique<httplib::Server>()
                                        : MakeTlsServer(*certificates)) {
    server_->new_task_queue = [] {
      return new httplib::ThreadPool(kIdleThreads, kMaxConnections, kMaxConnections);
    };
    server_->set_payload_max_length(kMaxMessageBytes)
        .set_tcp_nodelay(true)
        .set_keep_alive_max_count(100000);
    server_->set_default_headers({{"X-Content-Type-Options", "nosniff"}});
    // The library's own choice would let two servers share a port silently.
    server_->set_socket_options(
        [](int socket) { httplib::set_socket_opt(socket, SOL_SOCKET, SO_REUSEADDR, 1); });
    server_->set_error_handler(
        [](const httplib::Request& /*request*/, httplib::Response& response) {
          if (!response.body.empty()) return;
          SendError(response.status == 404
                        ? absl::NotFoundError(
                              "there is no such call; /openapi.json lists them, and all are POST")
                        : BadInput(httplib::status_message(response.status)),
                    response.status, response);
        });

    pages_["/openapi.json"] = {kJson, OpenApiDescription()};
    pages_["/healthz"] = {"text/plain", "ok\n"};
    for (const auto& [path, page] : pages_) {
      server_->Get(path, [&page](const httplib::Request& /*request*/, httplib::Response& response) {
        response.set_content(page.body, page.content_type);
      });
    }
    server_->Get(
        "/readyz", [this](const httplib::Request& /*request*/, httplib::Response& response) {
          response.status = api_.IsReady() ? 200 : 503;
          response.set_content(response.status == 200 ? "ready\n" : "not ready\n", "text/plain");
        });
    Route<v1::RecommendRequest, v1::RecommendResponse>(Method::kRecommend);
    Route<v1::BatchRecommendRequest, v1::BatchRecommendResponse>(Method::kBatchRecommend);
    Route<v1::RankRequest, v1::RankResponse>(Method::kRank);
    Route<v1::GetModelRequest, v1::GetModelResponse>(Method::kGetModel);
    Route<v1::UpdateItemsRequest, v1::UpdateItemsResponse>(Method::kUpdateItems);
    Route<v1::GetItemRequest, v1::GetItemResponse>(Method::kGetItem);
    Route<v1::ListItemsRequest, v1::ListItemsResponse>(Method::kListItems);
  }

  ~HttpListener() override { server_->stop(); }

  bool Start(const std::string& address, int port) {
    const std::string host(absl::StripSuffix(absl::StripPrefix(address, "["), "]"));
    port_ = port == 0                           ? server_->bind_to_any_port(host)
            : server_->bind_to_port(host, port) ? port
                                                : -1;
    if (port_ < 0) return false;
    thread_ = std::jthread([this] { server_->listen_after_bind(); });
    server_->wait_until_ready();
    return true;
  }

  int port() const override { return port_; }

 private:
  // The body is read here, since the library would take one with curl's default type for a form.
  template <typename Request, typename Response>
  void Route(Method method) {
    server_->Post(PathOf(NameOf(method)), [this, method](const httplib::Request& http,
                                                         httplib::Response& reply,
                                                         const httplib::ContentReader& read) {
      Caller caller = {
          .authorization = http.get_header_value("Authorization"),
          .trace = {http.get_header_value("traceparent"), http.get_header_value("tracestate")},
          .has_gone = http.is_connection_closed};
      std::string body;
      const bool is_whole =
          !http.is_multipart_form_data() && read([&](const char* data, size_t size) {
            body.append(data, size);
            return body.size() <= kMaxMessageBytes;
          });
      Request request;
      absl::Status status = api_.Authorise(method, caller);
      if (status.ok())
        status = is_whole ? Parse(body, request)
                          : BadInput("the body must be JSON, whole and of at most 64 MiB");
      if (!is_whole) reply.set_header("Connection", "close");
      Response response;
      if (status.ok()) {
        status = api_.Await(request, response, std::move(caller));
      } else {
        api_.CountRefusal(method, status);
      }
      status.ok() ? Send(response, reply) : SendError(status, HttpStatus(status.code()), reply);
    });
  }

  Api& api_;
  std::map<std::string, Page> pages_;
  std::unique_ptr<httplib::Server> server_;
  int port_ = 0;
  std::jthread thread_;  // Last, so that it is joined first.
};

}  // namespace

std::unique_ptr<Listener> ListenForHttp(const std::string& host, int port, Api& api,
                                        Certificates* certificates,
                                        std::map<std::string, Page> pages) {
  auto listener = std::make_unique<HttpListener>(api, certificates, std::move(pages));
  return listener->Start(host, port) ? std::move(listener) : nullptr;
}

}  // namespace spare
