#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/runtime/log.h"

struct ssl_ctx_st;

namespace spare {

// PEM files. With `client_ca`, every client needs a certificate that it has signed.
struct TlsFiles {
  std::string cert;
  std::string key;
  std::string client_ca;

  bool operator==(const TlsFiles&) const = default;
};

// Follows a server's TLS files as they are renewed. Safe to call from several threads.
class Certificates {
 public:
  // Contents that belong together.
  struct Set {
    TlsFiles pem;
    std::shared_ptr<ssl_ctx_st> context;
  };

  // Fails unless the files hold a certificate that has not expired, and its key.
  static absl::StatusOr<std::unique_ptr<Certificates>> Open(const TlsFiles& files, Log log);

  // The newest good set. The files are read at most once a second, so a renewal that is half done
  // or wrong changes nothing.
  std::shared_ptr<const Set> Current();

  bool is_mutual() const { return !files_.client_ca.empty(); }

 private:
  absl::Status Refresh();

  TlsFiles files_;
  Log log_;
  std::mutex mutex_;
  std::shared_ptr<const Set> current_;
  absl::Time read_at_;
  absl::Status last_failure_;
};

}  // namespace spare
