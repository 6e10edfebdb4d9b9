#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/flags/flag.h"
#include "recommend/limits.h"

namespace spare {

// The flags that shape a request: its strategy, its length and its rules.
class RequestFlags {
 public:
  // Returns `others`, then these flags.
  std::vector<Flag> With(std::vector<Flag> others);

  // The request has no session yet.
  absl::StatusOr<v1::RecommendRequest> Request() const;

 private:
  std::string strategy_;
  double revenue_weight_ = 0;
  int k_ = 0;
  bool include_session_items_ = false;
  std::vector<std::string> excluded_;
  std::vector<std::string> conditions_;
  std::vector<std::string> caps_;
  std::vector<std::string> boosts_;
  std::string routing_key_;
  std::string placement_;
};

}  // namespace spare
