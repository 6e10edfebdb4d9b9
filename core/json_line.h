#pragma once

#include <string>

#include "absl/time/clock.h"
#include "nlohmann/json.hpp"

namespace spare {

// A line for a log: the time, then `fields`. Bytes that are not UTF-8 are replaced.
inline std::string JsonLine(const nlohmann::ordered_json& fields, absl::Time time = absl::Now()) {
  nlohmann::ordered_json entry = {
      {"time", absl::FormatTime("%Y-%m-%dT%H:%M:%E6SZ", time, absl::UTCTimeZone())}};
  entry.update(fields);
  return entry.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + "\n";
}

}  // namespace spare
