#pragma once

#include <span>
#include <string>

#include "absl/status/status.h"
#include "data/event_log.h"

namespace spare {

// Fills `log` from tables that have a row for each event. A session's events go by time, then by
// the order column if there is one, then as they stand in the files.
absl::Status ReadEventTables(std::span<const std::string> paths, const LogOptions& options,
                             EventLog& log);

}  // namespace spare
