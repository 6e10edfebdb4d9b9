#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/client/client.h"
#include "cli/flags/flag.h"

namespace spare {

// The flags that say how to reach a server.
struct ClientFlags {
  std::string server;
  std::string token_file;
  bool tls = false;
  std::string ca;
  std::string cert;
  std::string key;

  // Returns `others`, --server and the flags for TLS. Unless required, --server yields to --store.
  std::vector<Flag> With(std::vector<Flag> others, bool required = true);

  absl::StatusOr<std::shared_ptr<const Client>> Connect() const;
};

}  // namespace spare
