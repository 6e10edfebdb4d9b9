#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/catalog.h"
#include "core/sessions.h"

namespace spare {

// Sessions of at least two events, in the order in which they ended. A single event has no next
// item to learn or to predict. Items are numbered in order of first appearance.
struct EventLog {
  Catalog catalog;
  Sessions sessions;
  std::vector<absl::Time> end_times;  // By session. Empty if the log has no times.

  size_t single_event_sessions = 0;  // Left out.
  size_t rows_without_id = 0;        // Left out: the session or the item was empty.

  // Appends a session, or counts it as left out. Returns whether it was kept.
  bool Add(std::span<const std::string_view> item_ids);

  // Drops all but the newest `count` sessions, and the items that only the others had. Call before
  // the items get attributes.
  void KeepNewest(size_t count);
};

// An empty name means that the column is found by its usual names.
struct LogOptions {
  std::string session_column;
  std::string item_column;
  std::string time_column;
  std::string order_column;
  std::string time_format;
};

// Reads `.sessions` files, or tables of events whose sessions may span files. See docs/input.md.
// A log without a session of two events is an error.
absl::StatusOr<EventLog> ReadEventLog(std::span<const std::string> paths,
                                      const LogOptions& options);

}  // namespace spare
