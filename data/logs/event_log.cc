#include "data/logs/event_log.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_join.h"
#include "core/status.h"
#include "core/text.h"
#include "data/logs/bots.h"
#include "data/logs/event_table.h"
#include "data/logs/sessions_file.h"

namespace spare {
namespace {

// Passes a copy of each session to `edit`, keeps those that it leaves two events, and renumbers the
// items that are left.
template <typename Edit>
void Rewrite(EventLog& log, const Edit& edit) {
  const Sessions all = std::exchange(log.sessions, {});
  const std::vector<absl::Time> times = std::exchange(log.end_times, {});
  log.sessions.Reserve(all.size(), all.values().size());
  log.end_times.reserve(times.size());
  std::vector<ItemIndex> new_indexes(log.catalog.size(), -1);
  std::vector<ItemIndex> kept;
  std::vector<ItemIndex> session;
  for (size_t s = 0; s < all.size(); ++s) {
    session.assign(all[s].begin(), all[s].end());
    edit(s, session);
    if (session.size() < 2) continue;
    for (ItemIndex& item : session) {
      if (new_indexes[item] < 0) {
        new_indexes[item] = static_cast<ItemIndex>(kept.size());
        kept.push_back(item);
      }
      item = new_indexes[item];
    }
    log.sessions.Add(session);
    if (!times.empty()) log.end_times.push_back(times[s]);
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
      log.sessions.Add(all[s]);
    } else {
      log.account.Drop(next++->reason, all[s].size(),
                       absl::StrCat(all[s].size(), " events in session ", s + 1));
    }
  }
}

void Clean(const LogOptions& options, EventLog& log) {
  std::vector<size_t> counts(log.catalog.size());
  for (const ItemIndex item : log.sessions.values()) ++counts[item];
  Rewrite(log, [&](size_t /*place*/, std::vector<ItemIndex>& session) {
    log.account.Drop("an item rarer than --min-item-count",
                     std::erase_if(session, [&](ItemIndex item) {
                       return counts[item] < options.min_item_count;
                     }));
    if (options.collapse_repeats) {
      const auto repeats = std::ranges::unique(session);
      log.account.Drop("the item of the event before", repeats.size());
      session.erase(repeats.begin(), repeats.end());
    }
    if (session.size() == 1) log.account.Drop("no other event in their session", 1);
  });
  log.repeats_collapsed = options.collapse_repeats;
}

absl::Status NoSessions(std::span<const std::string> paths, const Account& account) {
  std::string message =
      absl::StrCat(Printable(absl::StrJoin(paths, ", ")), ": no session has two events; there are ",
                   account.rows, " rows");
  for (const auto& [reason, dropped] : account.dropped)
    absl::StrAppend(&message, ", ", dropped.rows, " with ", reason);
  return BadInput(message);
}

}  // namespace

void EventLog::Add(std::span<const std::string_view> item_ids) {
  std::vector<ItemIndex> session;
  session.reserve(item_ids.size());
  for (const std::string_view id : item_ids) session.push_back(catalog.Intern(id));
  sessions.Add(session);
}

void EventLog::KeepNewest(size_t count) {
  const size_t first = sessions.size() - count;
  Rewrite(*this, [&](size_t place, std::vector<ItemIndex>& session) {
    if (place >= first) return;
    account.Drop("a session older than --recent-fraction", session.size());
    session.clear();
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
             !options.events.empty()) {
    return BadInput(
        ".sessions files have no times or types for --session-gap, --since or --events");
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
