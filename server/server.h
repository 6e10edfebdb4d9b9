#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "recommend/recommender.h"

namespace spare {

// Addresses are HOST:PORT, and port 0 takes a free one.
struct ServerOptions {
  std::string listen = "127.0.0.1:50051";
  std::string metrics = "127.0.0.1:9464";
  int threads = 1;
};

// Serves one version over gRPC, with health checks, reflection and Prometheus metrics.
class Server {
 public:
  // Warms up every worker, and only then listens.
  static absl::StatusOr<std::unique_ptr<Server>> Start(
      const ServerOptions& options, std::shared_ptr<const Recommender> recommender);

  // Turns NOT_SERVING, finishes the calls that it has accepted, and stops.
  virtual ~Server() = default;

  // With the ports that were taken.
  virtual const std::string& address() const = 0;
  virtual const std::string& metrics_address() const = 0;
};

}  // namespace spare
