#pragma once

#include <map>
#include <memory>
#include <string>

#include "server/api/api.h"
#include "server/transport/certificates.h"

namespace spare {

// One transport on one port.
class Listener {
 public:
  virtual ~Listener() = default;

  virtual int port() const = 0;

  // Gives the calls that it has accepted until `deadline`, and does not wait. The destructor waits
  // for them, and cancels those that are left at that time.
  virtual void StopBy(absl::Time deadline) = 0;

  // To be called when the Api's readiness may have changed.
  virtual void UpdateHealth() {}
};

struct Page {
  std::string content_type;
  std::string body;
};

struct HttpOptions {
  absl::Duration idle_timeout = absl::Seconds(75);

  // For a request to arrive, or a reply to be taken. Large ones get longer, in proportion.
  absl::Duration transfer_timeout = absl::Seconds(10);

  // An ordinary call that would wait longer is shed, since HTTP has no deadline to judge by.
  absl::Duration max_wait = absl::Milliseconds(500);

  std::map<std::string, Page> pages;  // Further ones, by path.
};

// Each returns null if it cannot have the port. `certificates` may be null, for no TLS. The Api
// and they must outlive the listener.
std::unique_ptr<Listener> ListenForGrpc(const std::string& host, int port, Api& api,
                                        Certificates* certificates, absl::Duration connection_age);

// Only gRPC's health checks, without TLS, which Kubernetes' probes cannot speak.
std::unique_ptr<Listener> ListenForHealth(const std::string& host, int port, Api& api);

std::unique_ptr<Listener> ListenForHttp(const std::string& host, int port, Api& api,
                                        Certificates* certificates, HttpOptions options,
                                        int threads);

}  // namespace spare
