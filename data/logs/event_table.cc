#include "data/logs/event_table.h"

#include <algorithm>
#include <filesystem>
#include <vector>

#include "absl/time/clock.h"
#include "core/status.h"
#include "core/text.h"
#include "data/logs/event_cleaning.h"
#include "data/logs/event_rows.h"
#include "data/logs/sessionise.h"
#include "data/logs/wrong_clocks.h"
#include "storage/objects/objects.h"

namespace spare {
namespace {

std::pair<absl::Time, absl::Time> TimeRange(const Events& events) {
  const auto [first, last] =
      std::ranges::minmax(events.all() | std::views::transform(&Event::time));
  return {absl::FromUnixNanos(first), absl::FromUnixNanos(last)};
}

// The start of the log's last `window`. That counts back from the newest event, unless it would
// hold under a thousandth of the events: then those are taken to come from wrong clocks, since a
// few stray times must not empty the log or discontinue every product.
int64_t WindowStart(const Events& events, absl::Duration window, std::string_view flag,
                    Account& account) {
  const int64_t start = absl::ToUnixNanos(TimeRange(events).second - window);
  const size_t strays =
      std::ranges::count_if(events.all(), [&](const Event& event) { return event.time >= start; });
  const size_t few = events.size() / 1000;
  if (strays > few) return start;

  std::vector<int64_t> times;
  times.reserve(events.size());
  for (const Event& event : events.all()) times.push_back(event.time);
  std::ranges::nth_element(times, times.begin() + few, std::greater());
  account.notes.push_back(absl::StrCat("A few events are far later than the rest, so ", flag,
                                       " counts back from the end of the rest."));
  return absl::ToUnixNanos(absl::FromUnixNanos(times[few]) - window);
}

void MarkInactive(const Events& events, absl::Duration window, EventLog& log) {
  const int64_t start = WindowStart(events, window, "--active-within", log.account);
  std::vector<bool> is_active(log.catalog.size());
  for (const Event& event : events.all()) {
    if (event.time >= start) is_active[event.item] = true;
  }
  ItemSet inactive;
  for (ItemIndex item = 0; item < is_active.size(); ++item) {
    if (!is_active[item]) inactive.Add(item);
  }
  log.catalog.SetUnavailable(std::move(inactive));
}

uint64_t SessionGap(const LogOptions& options, bool sessions_are_users, Account& account) {
  absl::Duration gap = options.session_gap.value_or(absl::InfiniteDuration());
  if (sessions_are_users && !options.session_gap) {
    gap = absl::Minutes(30);
    account.notes.emplace_back(
        "Each user's events are cut into sessions at pauses of over 30 minutes; --session-gap "
        "changes that.");
  }
  return gap == absl::InfiniteDuration() ? kNoGap : absl::ToInt64Nanoseconds(gap);
}

bool CanBeReadAgain(const std::string& file) {
  return objects::IsUrl(file) || (file != "-" && std::filesystem::is_regular_file(file));
}

absl::StatusOr<Events> ReadRows(std::span<const std::string> files, const LogOptions& options,
                                GroupingChoice& choice, std::unique_ptr<EventRows>& rows,
                                EventLog& log) {
  const auto read = [&] {
    log = {.account = {.files = files.size()}};
    rows = std::make_unique<EventRows>(options, choice, log);
    SPARE_ASSIGN_OR_RETURN(log.account.empty_files,
                           ReadEach(files, [&](const auto& file) { return rows->ReadFile(file); }));
    return absl::OkStatus();
  };
  SPARE_RETURN_IF_ERROR(read());
  if (const std::string cause = choice.Review(); !cause.empty()) {
    if (!std::ranges::all_of(files, CanBeReadAgain)) return BadInput(cause);
    SPARE_RETURN_IF_ERROR(read());
  }
  SPARE_RETURN_IF_ERROR(choice.Check());
  return rows->Finish();
}

// A shop may track views by one id, such as the SKU, and purchases by another.
void NoteUnviewedPurchases(EventLog& log) {
  ItemSet viewed;
  ItemSet bought;
  const std::span<const EventType> types = log.sessions.types();
  if (std::ranges::count(types, EventType::kPurchase) == 0) return;
  for (size_t e = 0; e < types.size(); ++e) {
    if (types[e] == EventType::kView) viewed.Add(log.sessions.events()[e]);
    if (types[e] == EventType::kPurchase) bought.Add(log.sessions.events()[e]);
  }
  const size_t all = bought.count();
  bought.Subtract(viewed);
  if (viewed.count() == 0 || bought.count() < 2 || 10 * bought.count() < 9 * all) return;
  log.account.notes.push_back(absl::StrCat(
      "Purchases seem to use other ids than views do: ", bought.count(), " of the ", all,
      " items bought, such as ", Quoted(log.catalog.id(bought.items().front())),
      ", are never viewed, while views have ids such as ",
      Quoted(log.catalog.id(viewed.items().front())),
      ". Choose another --item-column, or make one kind the other's variants in the item file."));
}

absl::Status SessioniseUntimed(Events events, const EventRows& rows, const LogOptions& options,
                               EventLog& log) {
  if (options.session_gap || options.since > absl::ZeroDuration())
    return BadInput("the log has no times for --session-gap or --since");
  log.account.notes.emplace_back(
      "The log has no times, so the sessions are taken to be in the file's order, oldest first.");
  rows.attributes().AddTo(events, log.catalog);
  SortSessions(events, options.threads, log);
  SortUntimedSessions(events);
  if (!options.keep_duplicates) DropDuplicates(events, options.threads, log.account);
  if (!options.keep_bots)
    DropBots(kNoGap, log.catalog.size(), options.threads, events, log.account);
  Sessionise(std::move(events), {kNoGap, false, options.threads}, rows.attributes(), log);
  log.account.ties_by_order_column = 0;
  return absl::OkStatus();
}

absl::Status SessioniseTimed(Events events, const EventRows& rows, const LogOptions& options,
                             EventLog& log) {
  Account& account = log.account;
  if (!options.keep_wrong_clocks) DropWrongClocks(absl::Now(), events, account);
  rows.attributes().AddTo(events, log.catalog);
  if (options.since > absl::ZeroDuration()) {
    const int64_t start = WindowStart(events, options.since, "--since", account);
    for (Events::Part& part : events.parts()) {
      account.Drop("a time before --since",
                   part.EraseIf([&](const Event& event) { return event.time < start; }));
    }
  }
  const uint64_t gap = SessionGap(options, rows.sessions_are_users(), account);
  SortSessions(events, options.threads, log);
  if (!options.keep_duplicates) DropDuplicates(events, options.threads, account);
  if (!options.keep_bots) DropBots(gap, log.catalog.size(), options.threads, events, account);

  const auto range = TimeRange(events);
  account.time_range = range;
  if (range.second < absl::FromUnixSeconds(100'000'000)) {
    account.notes.emplace_back(
        "The times are small numbers, and were read as seconds. If they are a spreadsheet's day "
        "numbers, save them as dates.");
  }
  if (options.active_within > absl::ZeroDuration() &&
      options.active_within < range.second - range.first)
    MarkInactive(events, options.active_within, log);
  Sessionise(std::move(events), {gap, true, options.threads}, rows.attributes(), log);
  return absl::OkStatus();
}

}  // namespace

absl::Status ReadEventTables(std::span<const std::string> files, const LogOptions& options,
                             EventLog& log) {
  GroupingChoice choice;
  std::unique_ptr<EventRows> rows;
  SPARE_ASSIGN_OR_RETURN(Events events, ReadRows(files, options, choice, rows, log));
  if (events.size() == 0) return absl::OkStatus();
  SPARE_RETURN_IF_ERROR((rows->has_times() ? SessioniseTimed : SessioniseUntimed)(
      std::move(events), *rows, options, log));
  NoteUnviewedPurchases(log);
  return absl::OkStatus();
}

absl::StatusOr<CleanEvents> ReadTimedEvents(std::span<const std::string> files,
                                            const LogOptions& options, EventLog& log) {
  GroupingChoice choice;
  std::unique_ptr<EventRows> rows;
  SPARE_ASSIGN_OR_RETURN(Events events, ReadRows(files, options, choice, rows, log));
  if (!rows->has_times())
    return BadInput(
        "the log has no times, so what followed an impression cannot be told from what came before "
        "it; name their column with --time-column");
  SortSessions(events, options.threads, log);
  if (events.size() > 0) log.account.time_range = TimeRange(events);
  if (events.size() > 0 && !options.keep_duplicates)
    DropDuplicates(events, options.threads, log.account);
  return CleanEvents{std::move(events), rows->attributes(), rows->sessions_are_users()};
}

}  // namespace spare
