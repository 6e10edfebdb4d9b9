#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/flags/feed_flags.h"
#include "cli/flags/flag.h"
#include "data/logs/event_log.h"
#include "data/logs/visitor_events.h"

namespace spare {

// The flags that say how to read a log.
class LogFlags {
 public:
  // Returns LOG, then `others`, then these flags.
  std::vector<Flag> With(const std::vector<Flag>& others);

  // The same, with the flags that choose what a model learns from.
  std::vector<Flag> ForTrainingWith(std::vector<Flag> others);

  // The same, without the flags that shape sessions.
  std::vector<Flag> ForJoiningWith(const std::vector<Flag>& others);

  bool has_logs() const { return !paths_.empty(); }
  bool has_items() const { return !items_.empty(); }

  // With `has_snapshot`, as with --items, no item is discontinued for being unseen.
  absl::StatusOr<EventLog> Read(int threads, bool has_snapshot = false) const;

  // As LogOptions::as_shoppers says.
  absl::StatusOr<EventLog> ReadShoppers(int threads) {
    options_.as_shoppers = true;
    return Read(threads);
  }

  absl::StatusOr<VisitorEvents> ReadVisitors(int threads, EventLog& log) const;

  // Reads --items, and checks it against `log`. Either pointer may be null.
  absl::StatusOr<ItemFeed> ReadItems(const EventLog* log, const CatalogSnapshot* previous) const;

  // Adds a note of the items that will not be recommended.
  void NoteUnavailable(EventLog& log) const;

 private:
  absl::StatusOr<LogOptions> Options() const;

  std::vector<std::string> paths_;
  LogOptions options_;
  std::vector<std::string> events_;
  std::vector<std::string> event_types_;
  std::string header_;
  std::string session_gap_;
  std::string since_;
  std::string active_within_ = "0";
  std::string max_bad_rows_ = "1%";
  std::string items_;
  FeedFlags feed_;
  std::string recent_fraction_ = "1";
};

}  // namespace spare
