#include "data/event_log.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "core/status.h"
#include "core/text.h"
#include "data/event_table.h"
#include "data/sessions_file.h"

namespace spare {

bool EventLog::Add(std::span<const std::string_view> item_ids) {
  if (item_ids.size() < 2) {
    single_event_sessions += item_ids.size();
    return false;
  }
  std::vector<ItemIndex> session;
  session.reserve(item_ids.size());
  for (const std::string_view id : item_ids) session.push_back(catalog.Intern(id));
  sessions.Add(session);
  return true;
}

void EventLog::KeepNewest(size_t count) {
  const Catalog all_items = std::exchange(catalog, {});
  const Sessions all = std::exchange(sessions, {});
  std::vector<std::string_view> ids;
  for (size_t s = all.size() - count; s < all.size(); ++s) {
    ids.clear();
    for (const ItemIndex item : all[s]) ids.emplace_back(all_items.id(item));
    Add(ids);
  }
  if (!end_times.empty()) end_times.erase(end_times.begin(), end_times.end() - count);
}

absl::StatusOr<EventLog> ReadEventLog(std::span<const std::string> paths,
                                      const LogOptions& options) {
  const auto is_sessions_file = [](std::string_view path) {
    return absl::EndsWithIgnoreCase(path, ".sessions");
  };
  EventLog log;
  if (std::ranges::all_of(paths, is_sessions_file)) {
    for (const std::string& path : paths) SPARE_RETURN_IF_ERROR(ReadSessionsFile(path, log));
  } else if (std::ranges::none_of(paths, is_sessions_file)) {
    SPARE_RETURN_IF_ERROR(ReadEventTables(paths, options, log));
  } else {
    return BadInput(".sessions files have no times, so they cannot be read together with tables");
  }
  if (log.sessions.size() == 0) {
    return BadInput(Printable(absl::StrJoin(paths, ", ")), ": no session has two events (",
                    log.single_event_sessions, " have one)");
  }
  return log;
}

}  // namespace spare
