#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace spare {

struct RedisAddress {
  std::string host;
  int port = 6379;
  int database = 0;
  std::string user = "default";
  std::string password;
  bool tls = false;
  std::string authorities;  // PEM. If empty, the system's are trusted.
};

// One connection to Valkey or Redis. It takes one call at a time, and is of no use once one fails.
class Redis {
 public:
  // The first call connects. It throws if the authorities do not parse.
  explicit Redis(const RedisAddress& address);
  ~Redis();

  // Returns the reply's texts and numbers, with arrays flattened and nil as empty. A password or a
  // certificate that is refused gives FailedPrecondition, and any other failure Unavailable.
  absl::StatusOr<std::vector<std::string>> Call(std::string_view command,
                                                std::span<const std::string> arguments);

 private:
  class Connection;
  std::unique_ptr<Connection> connection_;
};

}  // namespace spare
