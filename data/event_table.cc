#include "data/event_table.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <tuple>
#include <vector>

#include "absl/strings/numbers.h"
#include "core/status.h"
#include "core/text.h"
#include "data/columns.h"
#include "data/table.h"
#include "data/times.h"

namespace spare {
namespace {

struct Event {
  int32_t session;
  ItemIndex item;
  int64_t time;
  double order;
};

struct Layout {
  size_t session;
  size_t item;
  size_t time;
  std::optional<size_t> order;
};

absl::StatusOr<Layout> FindLayout(std::span<const std::string> columns, const LogOptions& options) {
  Layout layout{};
  SPARE_ASSIGN_OR_RETURN(layout.session, FindColumn(columns, kSessionRole, options.session_column));
  SPARE_ASSIGN_OR_RETURN(layout.item, FindColumn(columns, kItemRole, options.item_column));
  SPARE_ASSIGN_OR_RETURN(layout.time, FindColumn(columns, kTimeRole, options.time_column));
  if (!options.order_column.empty() || HasColumn(columns, kOrderRole, "")) {
    SPARE_ASSIGN_OR_RETURN(layout.order, FindColumn(columns, kOrderRole, options.order_column));
  }
  return layout;
}

// Collects the events of several files, and then sorts them into sessions.
class Events {
 public:
  explicit Events(const LogOptions& options) : options_(options) {}

  absl::Status Read(const std::string& path) {
    const auto recognised = [&](std::span<const std::string> columns) {
      return static_cast<int>(HasColumn(columns, kSessionRole, options_.session_column)) +
             static_cast<int>(HasColumn(columns, kItemRole, options_.item_column)) +
             static_cast<int>(HasColumn(columns, kTimeRole, options_.time_column));
    };
    SPARE_ASSIGN_OR_RETURN(Table table, Table::Open(path, recognised));
    const absl::StatusOr<Layout> layout = FindLayout(table.columns(), options_);
    if (!layout.ok()) return table.file().Error(layout.status().message());
    return table.ForEachRow([&](Table::Row row) { return Add(row, *layout); });
  }

  void MoveInto(EventLog& log) {
    std::ranges::stable_sort(events_, {}, [](const Event& event) {
      return std::tuple(event.session, event.time, event.order);
    });
    std::vector<std::span<const Event>> sessions;
    for (auto begin = events_.begin(), end = begin; begin != events_.end(); begin = end) {
      while (end != events_.end() && end->session == begin->session) ++end;
      sessions.emplace_back(begin, end);
    }
    // Ties fall to the id, so that the order of rows cannot matter.
    std::ranges::sort(sessions, {}, [&](std::span<const Event> session) {
      return std::tie(session.back().time, session_ids_.id(session.back().session));
    });

    std::vector<std::string_view> ids;
    for (const std::span<const Event> session : sessions) {
      ids.clear();
      for (const Event& event : session) ids.emplace_back(item_ids_.id(event.item));
      if (log.Add(ids)) log.end_times.push_back(absl::FromUnixNanos(session.back().time));
    }
    log.rows_without_id = rows_without_id_;
  }

 private:
  absl::Status Add(Table::Row row, const Layout& layout) {
    if (row[layout.session].empty() || row[layout.item].empty()) {
      ++rows_without_id_;
      return absl::OkStatus();
    }
    SPARE_RETURN_IF_ERROR(CheckId(row[layout.item]));
    const std::optional<int64_t> time = ParseEventTime(row[layout.time], options_.time_format);
    if (!time) {
      return BadInput(
          "cannot read the time ", Quoted(row[layout.time]),
          options_.time_format.empty()
              ? "; say how it is written with --time-format, such as '%d/%m/%Y %H:%M:%S'"
              : " with this --time-format");
    }
    double order = 0;
    if (layout.order && !(absl::SimpleAtod(row[*layout.order], &order) && std::isfinite(order))) {
      return BadInput("the order ", Quoted(row[*layout.order]), " is not a number");
    }
    events_.push_back({session_ids_.Intern(row[layout.session]), item_ids_.Intern(row[layout.item]),
                       *time, order});
    return absl::OkStatus();
  }

  const LogOptions& options_;
  Catalog session_ids_;
  Catalog item_ids_;
  std::vector<Event> events_;
  size_t rows_without_id_ = 0;
};

}  // namespace

absl::Status ReadEventTables(std::span<const std::string> paths, const LogOptions& options,
                             EventLog& log) {
  Events events(options);
  for (const std::string& path : paths) SPARE_RETURN_IF_ERROR(events.Read(path));
  events.MoveInto(log);
  return absl::OkStatus();
}

}  // namespace spare
