#pragma once

#include <span>
#include <string>

#include "absl/status/status.h"
#include "data/logs/event_log.h"

namespace spare {

// Fills `log` from tables that have a row for each event. Its sessions may be of any length.
absl::Status ReadEventTables(std::span<const std::string> files, const LogOptions& options,
                             EventLog& log);

}  // namespace spare
