#pragma once

#include <span>
#include <string>

#include "absl/status/status.h"
#include "data/logs/event_log.h"
#include "data/logs/log_attributes.h"

namespace spare {

// Fills `log` from tables that have a row for each event. Its sessions may be of any length.
absl::Status ReadEventTables(std::span<const std::string> files, const LogOptions& options,
                             EventLog& log);

// Each session's events lie together and in order, without duplicates.
struct CleanEvents {
  Events events;
  LogAttributes attributes;
  bool sessions_are_users = false;
};

// The same reading of tables that have times, for a caller that needs every event and no sessions.
absl::StatusOr<CleanEvents> ReadTimedEvents(std::span<const std::string> files,
                                            const LogOptions& options, EventLog& log);

}  // namespace spare
