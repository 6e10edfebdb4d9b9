#pragma once

#include <map>
#include <memory>
#include <string>

#include "server/api.h"
#include "server/certificates.h"

namespace spare {

// One transport on one port. When it is destroyed, it finishes the calls that it has accepted.
class Listener {
 public:
  virtual ~Listener() = default;

  virtual int port() const = 0;

  // To be called when the Api's readiness may have changed.
  virtual void UpdateHealth() {}
};

struct Page {
  std::string content_type;
  std::string body;
};

// Each returns null if it cannot have the port. `certificates` may be null, for no TLS. The Api
// and they must outlive the listener.
std::unique_ptr<Listener> ListenForGrpc(const std::string& host, int port, Api& api,
                                        Certificates* certificates, absl::Duration connection_age);

// Only gRPC's health checks, without TLS, which Kubernetes' probes cannot speak.
std::unique_ptr<Listener> ListenForHealth(const std::string& host, int port, Api& api);

std::unique_ptr<Listener> ListenForHttp(const std::string& host, int port, Api& api,
                                        Certificates* certificates,
                                        std::map<std::string, Page> pages);

}  // namespace spare
