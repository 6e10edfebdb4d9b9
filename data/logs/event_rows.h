#pragma once

#include <vector>

#include "data/formats/table.h"
#include "data/logs/event.h"
#include "data/logs/event_layout.h"
#include "data/logs/event_log.h"
#include "data/logs/log_attributes.h"
#include "data/logs/time_column.h"

namespace spare {

// Turns the rows of any number of tables into events, and accounts for those that it drops.
class EventRows : public RowSink {
 public:
  // Items go into the log's catalogue.
  EventRows(const LogOptions& options, EventLog& log);

  int Recognised(std::span<const std::string> columns) const override;
  absl::Status SetColumns(std::span<const std::string> columns) override;
  bool Wants(size_t column) const override { return layout_.is_used[column]; }
  bool ComparesRows() const override { return !options_.keep_duplicates; }
  void Expect(Row row) const override { catalog_.Prefetch(row[layout_.item]); }
  absl::Status Add(Row row, const Place& place) override;
  absl::Status AddUnreadable(std::string_view reason, std::string_view detail,
                             const Place& place) override;

  // Makes the checks that need all rows, and returns the events. A session's are in the order of
  // the files.
  absl::StatusOr<Events> Finish();

  const LogAttributes& attributes() const { return attributes_; }
  bool sessions_are_users() const { return sessions_are_users_; }

 private:
  struct Type {
    bool is_kept;
    EventType type;
  };

  // Each returns false, having accounted for the row, if it is to be dropped.
  bool HasIds(Row row, const Place& place);
  bool SignalsInterest(Row row, const Place& place, Event& event);
  bool ReadMoment(Row row, const Place& place, Event& event);

  uint32_t HashOf(Row row) const;

  absl::Status CheckUnreadable() const;
  absl::Status CheckEventTypes() const;

  const LogOptions& options_;
  Catalog& catalog_;
  Account& account_;
  EventLayout layout_;
  TimeColumn times_;
  LogAttributes attributes_;
  std::vector<uint64_t> name_hashes_;  // By column.
  absl::flat_hash_map<std::string, Type> types_;
  Events events_;
  bool sessions_are_users_ = false;
};

}  // namespace spare
