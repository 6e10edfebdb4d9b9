#include "data/event_table.h"

#include <algorithm>
#include <vector>

#include "core/status.h"
#include "data/event_rows.h"
#include "data/sessionise.h"

namespace spare {
namespace {

absl::Time TimeOf(const Event& event) { return absl::FromUnixNanos(event.time); }

// The start of the log's last `window`. That counts back from the newest event, unless it would
// hold under a thousandth of the events: then those are taken to come from wrong clocks, since a
// few stray times must not empty the log or discontinue every product.
absl::Time WindowStart(std::span<const Event> events, absl::Duration window, std::string_view flag,
                       Account& account) {
  const absl::Time start = TimeOf(std::ranges::max(events, {}, &Event::time)) - window;
  const size_t strays =
      std::ranges::count_if(events, [&](const Event& event) { return TimeOf(event) >= start; });
  const size_t few = events.size() / 1000;
  if (strays > few) return start;

  std::vector<int64_t> times;
  times.reserve(events.size());
  for (const Event& event : events) times.push_back(event.time);
  std::ranges::nth_element(times, times.begin() + few, std::greater());
  account.notes.push_back(absl::StrCat("A few events are far later than the rest, so ", flag,
                                       " counts back from the end of the rest."));
  return absl::FromUnixNanos(times[few]) - window;
}

void MarkInactive(std::span<const Event> events, absl::Duration window, EventLog& log) {
  const absl::Time start = WindowStart(events, window, "--active-within", log.account);
  std::vector<bool> is_active(log.catalog.size());
  for (const Event& event : events) {
    if (TimeOf(event) >= start) is_active[event.item] = true;
  }
  ItemSet inactive;
  for (ItemIndex item = 0; item < is_active.size(); ++item) {
    if (!is_active[item]) inactive.Add(item);
  }
  log.catalog.SetUnavailable(std::move(inactive));
}

}  // namespace

absl::Status ReadEventTables(std::span<const std::string> files, const LogOptions& options,
                             EventLog& log) {
  EventRows rows(options, log);
  for (const std::string& file : files)
    SPARE_RETURN_IF_ERROR(ReadTable(file, options.encoding, rows));
  SPARE_ASSIGN_OR_RETURN(std::vector<Event> events, rows.Finish());
  if (events.empty()) return absl::OkStatus();

  Account& account = log.account;
  rows.attributes().AddTo(events, log.catalog);
  if (options.active_within > absl::ZeroDuration())
    MarkInactive(events, options.active_within, log);
  if (options.since > absl::ZeroDuration()) {
    const absl::Time start = WindowStart(events, options.since, "--since", account);
    account.Drop("a time before --since",
                 std::erase_if(events, [&](const Event& event) { return TimeOf(event) < start; }));
  }
  const auto [first, last] = std::ranges::minmax(events, {}, &Event::time);
  account.time_range = {TimeOf(first), TimeOf(last)};
  if (TimeOf(last) < absl::FromUnixSeconds(100'000'000)) {
    account.notes.emplace_back(
        "The times are small numbers, and were read as seconds. If they are a spreadsheet's day "
        "numbers, save them as dates.");
  }

  absl::Duration gap = options.session_gap.value_or(absl::InfiniteDuration());
  if (rows.sessions_are_users() && !options.session_gap) {
    gap = absl::Minutes(30);
    account.notes.emplace_back(
        "Each user's events are cut into sessions at pauses of over 30 minutes; --session-gap "
        "changes that.");
  }
  Sessionise(std::move(events), gap, log);
  return absl::OkStatus();
}

}  // namespace spare
