#pragma once

#include <map>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "search/device.h"
#include "server/runtime/placement_follower.h"
#include "server/runtime/reloader.h"
#include "server/runtime/state_follower.h"
#include "server/transport/listener.h"

namespace spare {

// Addresses are HOST:PORT, and port 0 takes a free one.
struct Addresses {
  std::string listen = "127.0.0.1:50051";
  std::string metrics = "127.0.0.1:9464";
  std::string http;    // Empty for none.
  std::string health;  // Likewise.
};

// An empty text turns its feature off.
struct ServerOptions {
  std::string store;
  Addresses addresses;
  int threads = 1;
  Device device = Device::kCpu;
  bool exact = false;
  int max_queued = 10000;
  absl::Duration poll_interval = absl::Seconds(1);
  absl::Duration connection_age;  // Zero for no limit.

  std::string admin_token;
  StateOptions state;
  TlsFiles tls;

  std::string event_log;  // It needs the token.
  std::string events_token;
  std::string spool;  // As in RollingLog::Options.

  Log log = [](auto&) {};
  std::string impression_log;
  bool log_sessions = false;
  std::string otlp_endpoint;
  double trace_share = 0.01;

  HttpOptions http;

  // Called, on any thread, when the server can never answer again and the process should end.
  std::function<void(const absl::Status&)> on_fatal = [](auto&) {};
};

// Serves a store's current version and follows it, over gRPC and HTTP, with Prometheus metrics.
class Server {
 public:
  // Loads and warms up, and only then listens. On an empty store it listens, but is not ready.
  static absl::StatusOr<std::unique_ptr<Server>> Start(const ServerOptions& options);

  // Drains, gives the calls that it has accepted ten seconds to finish, and stops.
  ~Server();

  // Turns not ready, and goes on answering.
  void Drain();

  std::shared_ptr<const Serving> deployed() const { return deployment_->deployed(); }

  // With the ports that were taken.
  const Addresses& addresses() const { return addresses_; }
  std::shared_ptr<const Serving> serving() const { return deployment_->serving(); }

 private:
  Server() = default;

  void UpdateHealth();
  absl::Status Prepare(const ServerOptions& options);
  absl::Status OpenLogs(const ServerOptions& options);
  absl::Status Load(const ServerOptions& options);
  absl::Status Listen(const ServerOptions& options);

  // Each is used by those after it, and so outlives them.
  Addresses addresses_;
  Metrics metrics_;
  std::unique_ptr<Certificates> certificates_;
  std::unique_ptr<Tracer> tracer_;
  std::unique_ptr<ImpressionLog> impression_log_;
  std::unique_ptr<Deployment> deployment_;
  std::unique_ptr<EventRecorder> recorder_;
  std::unique_ptr<Api> api_;
  std::unique_ptr<Batcher> batcher_;
  std::unique_ptr<Listener> health_;
  std::unique_ptr<Listener> grpc_;
  std::unique_ptr<Listener> http_;
  std::unique_ptr<Reloader> reloader_;
  std::unique_ptr<StateFollower> follower_;
  std::unique_ptr<PlacementFollower> placement_follower_;
};

}  // namespace spare
