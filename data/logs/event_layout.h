#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "data/formats/columns.h"
#include "data/logs/log_options.h"

namespace spare {

// The columns that one value may be in. A row's first filled one counts.
struct Source {
  explicit operator bool() const { return !columns.empty(); }

  std::string_view In(std::span<const std::string_view> row) const {
    for (const size_t column : columns) {
      if (!row[column].empty()) return row[column];
    }
    return {};
  }

  std::vector<size_t> columns;
};

// A column that could group events into sessions.
struct Grouping {
  enum class Kind : uint8_t { kSession, kOrder, kUser };

  Source source;
  Kind kind;
  std::string name;
  int rank;               // Equal for equally good names.
  bool is_given = false;  // By a flag.
};

// The places of a log's columns. All but `groupings` may be missing.
struct EventLayout {
  // A tracker's first rows may have no item, so its layout is found even without that column.
  static absl::StatusOr<EventLayout> Find(std::span<const std::string> columns,
                                          const LogOptions& options);

  // How many of the needed roles `columns` could fill.
  static int Recognised(std::span<const std::string> columns, const LogOptions& options);

  // All but the groupings, each with the name of its role.
  std::vector<std::pair<std::string_view, const Source*>> Roles() const;

  std::string_view tracker;
  std::vector<Grouping> groupings;  // The likeliest first.
  bool sessions_are_per_visitor = false;

  Source item;
  bool item_is_plural = false;  // Its name says that it is a list.
  Source time;
  Source date;  // Beside a time column that may hold only the time of day.
  Source order;
  Source event;
  Source quantity;
  Source order_id;
  Source user;     // A customer, whom guests leave empty.
  Source visitor;  // A browser or a device.
  std::array<Source, kAttributeRoles.size()> attributes;
};

}  // namespace spare
