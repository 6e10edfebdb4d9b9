#pragma once

#include <string>
#include <vector>

#include "data/formats/table.h"
#include "data/logs/event.h"
#include "data/logs/event_layout.h"
#include "data/logs/event_log.h"
#include "data/logs/event_types.h"
#include "data/logs/event_writer.h"
#include "data/logs/grouping_choice.h"
#include "data/logs/item_numbers.h"
#include "data/logs/log_attributes.h"
#include "data/logs/time_column.h"

namespace spare {

// Turns the rows of any number of tables into events, and accounts for those that it drops.
class EventRows : public RowSink {
 public:
  // Items go into the log's catalogue.
  EventRows(const LogOptions& options, GroupingChoice& choice, EventLog& log);

  absl::Status ReadFile(const std::string& path);

  // Makes the checks that need all rows, and returns the events. A session's are in the order of
  // the files. Without times, each event has its row's number as its time.
  absl::StatusOr<Events> Finish();

  const LogAttributes& attributes() const { return attributes_; }
  bool sessions_are_users() const { return first_.sessions_are_users; }
  bool has_times() const { return first_.has_times; }

  int Recognised(std::span<const std::string> columns) const override;
  std::string_view HeaderAdvice() const override;
  absl::Status SetColumns(std::span<const std::string> columns) override;
  bool Wants(size_t column) const override;
  bool NamesItem(size_t column) const override;
  bool ComparesRows() const override { return !options_.keep_duplicates; }
  void Expect(Row row) const override { items_.Prefetch(layout_.item.In(row)); }
  absl::Status Add(Row row, const Place& place) override;
  absl::Status AddUnreadable(std::string_view reason, std::string_view detail,
                             const Place& place) override;

 private:
  // What all of a log's tables must agree in.
  struct Form {
    bool sessions_are_users = false;
    bool has_times = true;
  };

  // Each returns false, having accounted for the row, if it is to be dropped.
  bool ReadType(Row row, const Place& place, Event& event);
  bool ReadSession(Row row, const Place& place, Event& event);
  bool ReadQuantity(Row row, const Place& place, Event& event);
  bool ReadMoment(Row row, const Place& place, Event& event);
  bool ReadItem(std::string_view id, const Place& place, Event& event);

  // For the first event of each table.
  absl::Status StartEvents(Row row, const Place& place);
  void RestorePointZeros();
  uint32_t HashOf(Row row) const;
  absl::Status CheckDropped() const;

  const LogOptions& options_;
  GroupingChoice& choice_;
  Catalog& catalog_;
  Account& account_;
  EventLog::Names& ids_;
  TimeColumn times_;
  EventNames names_;
  LogAttributes attributes_;
  EventWriter events_;
  ItemNumbers items_;
  Form first_;
  absl::Status disagreement_;  // It may go away if the log is read again.
  absl::Status no_item_column_;
  size_t without_quantity_ = 0;

  // Of the current file.
  bool is_of_orders_ = false;
  bool ids_end_in_point_zero_ = true;  // All so far, so they were kept without it.
  std::vector<size_t> events_before_;  // By part.
  size_t items_before_ = 0;

  // Of the current table.
  std::vector<std::string> columns_;
  EventLayout layout_;
  const Grouping* grouping_ = nullptr;
  std::vector<bool> is_used_;                        // By column.
  std::vector<std::pair<size_t, uint64_t>> hashed_;  // Columns, and hashes of their names.
  bool has_events_ = false;
};

}  // namespace spare
