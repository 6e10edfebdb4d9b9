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
  Sessions::Columns columns = std::move(log.sessions).Release();
  auto& [offsets, users, items, types, times, details] = columns;
  const auto for_each_column = [&](const auto& visit) {
    visit(items);
    if (!types.empty()) visit(types);
    if (!times.empty()) visit(times);
    if (!details.empty()) visit(details);
  };
  const std::vector<EventLog::LonePurchase> earlier = std::exchange(log.lone_purchases, {});
  auto next = earlier.begin();
  std::vector<ItemIndex> new_indexes(log.catalog.size(), -1);
  std::vector<ItemIndex> kept;
  std::vector<size_t> places;
  size_t count = 0;
  for (size_t s = 0, begin = 0;; ++s) {
    for (; next != earlier.end() && next->next_session <= s; ++next)
      log.lone_purchases.emplace_back(*next).next_session = count;
    if (s == users.size()) break;
    const size_t first = std::exchange(begin, offsets[s + 1]);
    places.resize(begin - first);
    std::iota(places.begin(), places.end(), 0);
    edit(s, Session(items).subspan(first, places.size()), places);
    if (places.size() == 1 && !types.empty() && types[first + places[0]] == EventType::kPurchase) {
      const size_t event = first + places[0];
      log.lone_purchases.push_back(
          {count, items[event], times.empty() ? 0 : times[event], users[s]});
    }
    if (places.size() < 2) continue;
    const size_t to = offsets[count];
    for_each_column([&](auto& column) {
      for (size_t i = 0; i < places.size(); ++i) column[to + i] = column[first + places[i]];
    });
    for (ItemIndex& item : std::span(items).subspan(to, places.size())) {
      if (new_indexes[item] < 0) {
        new_indexes[item] = static_cast<ItemIndex>(kept.size());
        kept.push_back(item);
      }
      item = new_indexes[item];
    }
    users[count] = users[s];
    offsets[++count] = to + places.size();
  }
  for_each_column([&](auto& column) { column.resize(offsets[count]); });
  offsets.resize(count + 1);
  users.resize(count);
  log.sessions = Sessions(std::move(columns));
  for (EventLog::LonePurchase& lone : log.lone_purchases) lone.item = new_indexes[lone.item];
  std::erase_if(log.lone_purchases, [](const auto& lone) { return lone.item < 0; });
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
  for (const ItemIndex item : options.min_item_count > 1 ? log.sessions.events() : Session())
    ++counts[item];
  Rewrite(log, [&](size_t /*session*/, Session items, std::vector<size_t>& places) {
    if (options.min_item_count > 1) {
      log.account.Drop("an item rarer than --min-item-count",
                       std::erase_if(places, [&](size_t place) {
                         return counts[items[place]] < options.min_item_count;
                       }));
    }
    if (options.collapse_repeats) {
      // The last of a run stays, since it may be the purchase.
      const auto repeats = std::ranges::unique(places.rbegin(), places.rend(), {},
                                               [&](size_t place) { return items[place]; });
      log.account.Drop("the item of the event before", repeats.size());
      places.erase(places.begin(), places.begin() + std::ssize(repeats));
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
  Sessions::Columns columns = std::move(sessions).Release();
  for (ItemIndex& item : columns.items) item = indexes[item];
  sessions = Sessions(std::move(columns));
  for (LonePurchase& lone : lone_purchases) lone.item = indexes[lone.item];
  if (repeats_collapsed) Clean({.collapse_repeats = true}, *this);
}

std::optional<Sessions> EventLog::WithLonePurchases() const {
  if (lone_purchases.empty()) return std::nullopt;
  static constexpr EventType kType = EventType::kPurchase;
  static constexpr EventDetails kDetails;
  const SessionView like = sessions.view(0);
  Sessions all;
  size_t added = 0;
  for (const auto& [next_session, item, time, user] : lone_purchases) {
    while (added < next_session) all.Add(sessions.view(added++));
    all.Add({{&item, 1},
             {&kType, 1},
             {&time, like.times.empty() ? 0U : 1U},
             user,
             {&kDetails, like.details.empty() ? 0U : 1U}});
  }
  while (added < sessions.size()) all.Add(sessions.view(added++));
  return all;
}

void EventLog::KeepNewest(size_t count) {
  const size_t first = sessions.size() - count;
  std::erase_if(lone_purchases,
                [&](const LonePurchase& lone) { return lone.next_session < first; });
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
  if (!options.as_shoppers) Clean(options, log);
  if (log.sessions.size() == 0) return NoSessions(paths, log.account);
  return log;
}

}  // namespace spare
