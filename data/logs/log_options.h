#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/time/time.h"

namespace spare {

// How to read a log. See docs/input.md.
struct LogOptions {
  // An empty name means that the column is found by its usual names, and "none" that
  // there is no such column.
  std::string session_column;
  std::string user_column;
  std::string item_column;
  std::string time_column;
  std::string order_column;
  std::string event_column;
  std::string quantity_column;

  std::vector<std::string> header;  // The columns of CSV that has no header.
  std::string time_format;
  std::string encoding;
  std::vector<std::string> events;  // The types to keep. If none: all that signal interest.
  std::vector<std::pair<std::string, std::string>> event_types;  // Names, and what they mean.

  // Sessions are cut at a longer pause. If not set: never for a session column, and at 30 minutes
  // for a user column.
  std::optional<absl::Duration> session_gap;

  // Both count back from the log's newest event, and zero means no limit.
  absl::Duration since;
  absl::Duration active_within = absl::Hours(90 * 24);

  int min_item_count = 1;
  bool collapse_repeats = false;

  // To make lists for the log's shoppers, and not to learn: every session is kept whole, even one
  // of a single event, and the log gets its names.
  bool as_shoppers = false;

  bool keep_other_ids = false;  // See EventLog::Names.

  bool keep_duplicates = false;
  bool keep_wrong_clocks = false;
  bool keep_bots = false;

  // Unreadable rows beyond both of these are an error.
  double max_bad_share = 0.01;
  size_t max_bad_rows = 0;

  int threads = 1;
};

}  // namespace spare
