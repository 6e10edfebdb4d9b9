#pragma once

#include <functional>
#include <memory>

#include "absl/time/time.h"
#include "boost/asio/ip/tcp.hpp"
#include "server/transport/http_routes.h"

namespace boost::asio::ssl {
class context;  // NOLINT(readability-identifier-naming)
}

namespace spare {

// Answers the HTTP/1.1 requests of one client, one after another. It holds no thread while it
// waits. Call it only on the thread that runs its socket's executor.
class HttpConnection {
 public:
  // All must outlive the connection.
  struct Shared {
    Api& api;
    const HttpRoutes& routes;
    const HttpOptions& options;
    boost::asio::ssl::context* tls;  // Null for none.
  };

  // The connection is valid until it calls `on_end`, which is never before this returns.
  static HttpConnection* Start(boost::asio::ip::tcp::socket socket, const Shared& shared,
                               std::function<void(HttpConnection*)> on_end);

  virtual ~HttpConnection() = default;

  // Since when it has waited for a request, or the infinite future if it is busy or closed.
  virtual absl::Time idle_since() const = 0;

  // Takes no further request. One that is arriving gets a moment more, and one that has arrived
  // until `deadline`.
  virtual void StopBy(absl::Time deadline) = 0;

  virtual void Close() = 0;
};

}  // namespace spare
