#include "data/logs/event_log.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/strings/str_join.h"
#include "core/status.h"
#include "core/text.h"
#include "data/logs/bots.h"
#include "data/logs/event_table.h"
#include "data/logs/sessions_file.h"

namespace spare {
namespace {

// Lets `edit` drop some of the places of each session's events, keeps the sessions that it leaves
// two, and renumbers the items that are left.
template <typename Edit>
void Rewrite(EventLog& log, const Edit& edit) {
  const Sessions all = std::exchange(log.sessions, {});
  std::vector<ItemIndex> new_indexes(log.catalog.size(), -1);
  std::vector<ItemIndex> kept;
  std::vector<size_t> places;
  std::vector<ItemIndex> items;
  std::vector<EventType> types;
  std::vector<int64_t> times;
  std::vector<EventDetails> details;
  if (all.size() > 0) log.sessions.Reserve(all.size(), all.events().size(), all.view(0));
  for (size_t s = 0; s < all.size(); ++s) {
    const SessionView session = all.view(s);
    places.resize(session.items.size());
    std::iota(places.begin(), places.end(), 0);
    edit(s, session.items, places);
    if (places.size() < 2) continue;
    const auto select = [&](const auto& column, auto& values) {
      values.resize(column.empty() ? 0 : places.size());
      for (size_t i = 0; i < values.size(); ++i) values[i] = column[places[i]];
    };
    select(session.items, items);
    select(session.types, types);
    select(session.times, times);
    select(session.details, details);
    for (ItemIndex& item : items) {
      if (new_indexes[item] < 0) {
        new_indexes[item] = static_cast<ItemIndex>(kept.size());
        kept.push_back(item);
      }
      item = new_indexes[item];
    }
    log.sessions.Add({items, types, times, session.user, details});
  }
  log.catalog = log.catalog.Select(kept);
}

// For a log without times.
void DropBots(int threads, EventLog& log) {
  const std::vector<Bot> bots = FindBots(log.sessions, {}, log.catalog.size(), threads);
  if (bots.empty()) return;
  const Sessions all = std::exchange(log.sessions, {});
  auto next = bots.begin();
  for (size_t s = 0; s < all.size(); ++s) {
    if (next == bots.end() || next->session != s) {
      log.sessions.Add(all.view(s));
    } else {
      log.account.Drop(next++->reason, all[s].size(),
                       absl::StrCat(all[s].size(), " events in session ", s + 1));
    }
  }
}

void Clean(const LogOptions& options, EventLog& log) {
  std::vector<size_t> counts(log.catalog.size());
  for (const ItemIndex item : log.sessions.events()) ++counts[item];
  Rewrite(log, [&](size_t /*session*/, Session items, std::vector<size_t>& places) {
    log.account.Drop("an item rarer than --min-item-count",
                     std::erase_if(places, [&](size_t place) {
                       return counts[items[place]] < options.min_item_count;
                     }));
    if (options.collapse_repeats) {
      const auto repeats =
          std::ranges::unique(places, {}, [&](size_t place) { return items[place]; });
      log.account.Drop("the item of the event before", repeats.size());
      places.erase(repeats.begin(), repeats.end());
    }
    if (places.size() == 1) log.account.Drop("no other event in their session", 1);
  });
  log.repeats_collapsed = options.collapse_repeats;
}

absl::Status NoSessions(std::span<const std::string> paths, const Account& account) {
  std::string message =
      absl::StrCat(Printable(absl::StrJoin(paths, ", ")), ": no session has two events; there are ",
                   account.rows, " rows");
  for (const auto& [reason, dropped] : account.dropped)
    absl::StrAppend(&message, ", ", dropped.rows, " with ", reason);
  if (account.dropped.contains("no other event in their session") && !account.columns.empty()) {
    absl::StrAppend(&message, "; if ", Quoted(account.columns.front().second),
                    " does not group them, use --session-column or --user-column");
  }
  return BadInput(message);
}

}  // namespace

void EventLog::Add(std::span<const std::string_view> item_ids, std::optional<absl::Time> time) {
  std::vector<ItemIndex> session;
  session.reserve(item_ids.size());
  for (const std::string_view id : item_ids) session.push_back(catalog.Intern(id));
  const std::vector<int64_t> times(time ? session.size() : 0,
                                   absl::ToUnixNanos(time.value_or(absl::Time())));
  sessions.Add({.items = session, .times = times});
}

void EventLog::Rename(absl::FunctionRef<std::string_view(ItemIndex)> id_of) {
  Catalog renamed;
  std::vector<ItemIndex> indexes;
  std::vector<ItemIndex> firsts;
  for (ItemIndex item = 0; item < catalog.size(); ++item) {
    indexes.push_back(renamed.Intern(id_of(item)));
    firsts.resize(renamed.size(), item);
  }
  const Catalog kept = catalog.Select(firsts);
  for (const Catalog::Attribute& attribute : kept.attributes()) renamed.AddAttribute(attribute);
  catalog = std::move(renamed);
  const Sessions all = std::exchange(sessions, {});
  std::vector<ItemIndex> items;
  for (size_t s = 0; s < all.size(); ++s) {
    SessionView session = all.view(s);
    items.clear();
    for (const ItemIndex item : session.items) items.push_back(indexes[item]);
    session.items = items;
    sessions.Add(session);
  }
  if (repeats_collapsed) Clean({.collapse_repeats = true}, *this);
}

void EventLog::KeepNewest(size_t count) {
  const size_t first = sessions.size() - count;
  Rewrite(*this, [&](size_t session, Session /*items*/, std::vector<size_t>& places) {
    if (session >= first) return;
    account.Drop("a session older than --recent-fraction", places.size());
    places.clear();
  });
}

absl::StatusOr<EventLog> ReadEventLog(std::span<const std::string> paths,
                                      const LogOptions& options) {
  SPARE_ASSIGN_OR_RETURN(const std::vector<std::string> files, ListFiles(paths));
  EventLog log;
  log.account.files = files.size();
  if (std::ranges::none_of(files, IsSessionsFile)) {
    SPARE_RETURN_IF_ERROR(ReadEventTables(files, options, log));
  } else if (!std::ranges::all_of(files, IsSessionsFile)) {
    return BadInput(".sessions files have no times, so they cannot be read together with tables");
  } else if (options.session_gap || options.since > absl::ZeroDuration() ||
             !options.events.empty() || !options.event_types.empty()) {
    return BadInput(
        ".sessions files have no times or types for --session-gap, --since, --events or "
        "--event-type");
  } else {
    SPARE_ASSIGN_OR_RETURN(log.account.empty_files, ReadEach(files, [&](const std::string& file) {
                             return ReadSessionsFile(file, options.encoding, log);
                           }));
    if (!options.keep_bots) DropBots(options.threads, log);
  }
  Clean(options, log);
  if (log.sessions.size() == 0) return NoSessions(paths, log.account);
  return log;
}

}  // namespace spare
