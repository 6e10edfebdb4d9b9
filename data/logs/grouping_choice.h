#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "data/formats/table.h"
#include "data/logs/event_layout.h"

namespace spare {

// Chooses the column that groups events into sessions, by how many of the log's rows fill each
// candidate. That is known only at the end, so a first reading takes the likeliest name, and the
// log is read again if the counts then favour another.
class GroupingChoice {
 public:
  void StartFile();

  // For each table's columns. Returns the place of the chosen candidate.
  size_t Choose(std::span<const Grouping> candidates);

  // Counts a row that has an item and shows interest.
  void Count(RowSink::Row row);

  // Ends a reading. If it chose badly, returns the cause and the flag that would mend it, and makes
  // the next reading choose by the counts.
  std::string Review();

  // Fails if a guessed column is empty on most rows, or no better than another.
  absl::Status Check() const;

 private:
  struct Fill {
    size_t rows = 0;  // Of the files that have the column.
    size_t filled = 0;
  };
  struct Table {
    std::vector<Grouping> candidates;
    size_t chosen;
    std::vector<size_t> filled;  // By candidate.
    size_t rows = 0;
  };

  void EndTable();
  double ShareOf(const Grouping& grouping) const;
  size_t Best(std::span<const Grouping> candidates) const;
  std::string Emptiness(const Grouping& grouping) const;

  std::map<std::string, Fill> fills_;  // By name, once a reading has ended.
  std::map<std::string, Fill> counted_;
  std::map<std::string, size_t> in_file_;
  size_t rows_in_file_ = 0;
  std::vector<Table> tables_;
};

}  // namespace spare
