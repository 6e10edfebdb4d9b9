#include <sys/resource.h>

#include <algorithm>
#include <deque>
#include <optional>
#include <thread>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/strip.h"
#include "boost/asio/executor_work_guard.hpp"
#include "boost/asio/io_context.hpp"
#include "boost/asio/post.hpp"
#include "boost/asio/ssl/context.hpp"
#include "boost/asio/steady_timer.hpp"
#include "server/transport/http_connection.h"

namespace spare {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

// Some descriptors must be left for gRPC and the store.
size_t MaxConnections() {
  rlimit files = {};
  getrlimit(RLIMIT_NOFILE, &files);
  return std::min<size_t>(10000, files.rlim_cur / 4 * 3);
}

// Every handshake takes its certificates from the newest set.
asio::ssl::context MakeTlsContext(Certificates& certificates) {
  asio::ssl::context owner(asio::ssl::context::tls_server);
  SSL_CTX* const context = owner.native_handle();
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
  return owner;
}

// A thread and the connections that it serves. Other threads only post to its context.
struct EventLoop {
  // At the limit, the connection that has been idle longest makes room. If none is idle, the new
  // one is closed.
  void Add(tcp::socket socket, const HttpConnection::Shared& shared, size_t limit) {
    if (connections.size() >= limit) {
      HttpConnection* const oldest = std::ranges::min(connections, {}, &HttpConnection::idle_since);
      if (oldest->idle_since() == absl::InfiniteFuture()) return;
      oldest->Close();
    }
    error_code ignored;
    std::ignore = socket.set_option(tcp::no_delay(true), ignored);
    connections.insert(HttpConnection::Start(
        std::move(socket), shared, [this](HttpConnection* ended) { connections.erase(ended); }));
  }

  void StopBy(absl::Time deadline) {
    for (HttpConnection* connection : connections) connection->StopBy(deadline);
    running.reset();
  }

  asio::io_context context{1};
  asio::executor_work_guard<asio::io_context::executor_type> running{context.get_executor()};
  absl::flat_hash_set<HttpConnection*> connections;
  std::jthread thread{[this] { context.run(); }};
};

class HttpListener : public Listener {
 public:
  HttpListener(Api& api, Certificates* certificates, HttpOptions options, int loops)
      : options_(std::move(options)),
        routes_(api, options_.pages),
        tls_(certificates == nullptr ? std::nullopt : std::optional(MakeTlsContext(*certificates))),
        shared_{api, routes_, options_, tls_ ? &*tls_ : nullptr},
        loops_(loops) {}

  // NOLINTNEXTLINE(bugprone-exception-escape): Asio throws here only if memory has run out.
  ~HttpListener() override {
    StopBy(absl::UnixEpoch());
    for (EventLoop& loop : loops_) loop.thread.join();
  }

  bool Start(std::string_view address, int port) {
    const std::string_view host = absl::StripSuffix(absl::StripPrefix(address, "["), "]");
    error_code unknown;
    for (const auto& found :
         tcp::resolver(acceptor_.get_executor())
             .resolve(host, std::to_string(port), tcp::resolver::passive, unknown)) {
      try {
        acceptor_ = tcp::acceptor(acceptor_.get_executor(), found.endpoint());
      } catch (const boost::system::system_error&) {
        continue;
      }
      port_ = acceptor_.local_endpoint().port();
      asio::post(acceptor_.get_executor(), [this] { Accept(0); });
      return true;
    }
    return false;
  }

  int port() const override { return port_; }

  void StopBy(absl::Time deadline) final {
    if (std::exchange(is_stopping_, true)) return;
    // By way of the accepting thread, so that no connection reaches a loop after this does.
    asio::post(acceptor_.get_executor(), [this, deadline] {
      error_code ignored;
      std::ignore = acceptor_.close(ignored);
      for (EventLoop& loop : loops_)
        asio::post(loop.context, [&loop, deadline] { loop.StopBy(deadline); });
    });
  }

 private:
  // The loops take connections in turn.
  void Accept(size_t turn) {
    EventLoop& loop = loops_[turn % loops_.size()];
    const asio::any_io_executor executor = loop.context.get_executor();
    acceptor_.async_accept(executor, [this, turn, &loop](error_code error, tcp::socket socket) {
      if (!acceptor_.is_open()) return;
      if (error) {  // Out of descriptors, most likely.
        pause_.expires_after(std::chrono::milliseconds(50));
        pause_.async_wait([this, turn](error_code /*error*/) { Accept(turn); });
        return;
      }
      asio::post(loop.context, [this, &loop, socket = std::move(socket)]() mutable {
        loop.Add(std::move(socket), shared_, limit_);
      });
      Accept(turn + 1);
    });
  }

  const HttpOptions options_;
  const HttpRoutes routes_;
  std::optional<asio::ssl::context> tls_;
  const HttpConnection::Shared shared_;
  std::deque<EventLoop> loops_;
  const size_t limit_ = MaxConnections() / loops_.size() + 1;  // For each loop.
  tcp::acceptor acceptor_{loops_.front().context};
  asio::steady_timer pause_{loops_.front().context};
  int port_ = 0;
  bool is_stopping_ = false;
};

}  // namespace

std::unique_ptr<Listener> ListenForHttp(const std::string& host, int port, Api& api,
                                        Certificates* certificates, HttpOptions options,
                                        int threads) {
  // A worker spends several times as long on a request as a loop does.
  auto listener =
      std::make_unique<HttpListener>(api, certificates, std::move(options), (threads + 1) / 2);
  return listener->Start(host, port) ? std::move(listener) : nullptr;
}

}  // namespace spare
