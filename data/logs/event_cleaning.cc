#include "data/logs/event_cleaning.h"

#include <algorithm>
#include <atomic>
#include <set>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "core/memory.h"
#include "core/text.h"
#include "core/threads.h"
#include "data/logs/bots.h"

namespace spare {
namespace {

constexpr ItemIndex kDropped = -1;
constexpr int64_t kHour = absl::ToInt64Nanoseconds(absl::Hours(1));

size_t EraseDropped(Events::Part& part) {
  return part.EraseIf([](const Event& event) { return event.item == kDropped; });
}

SessionTraits TraitsOf(EventRun session) {
  SessionTraits traits = {.is_order = AreTied(session.front(), session.back()) ||
                                      std::ranges::any_of(session, IsOrdering)};
  ForEachSession(session, kHour / 2, [&](EventRun visit) {
    traits.longest_visit = std::max(traits.longest_visit, visit.size());
  });
  return traits;
}

}  // namespace

bool AreWholeDays(const Events& events) {
  constexpr int64_t kDay = 24 * kHour;
  std::set<int64_t> times_of_day;
  for (const Event& event : events.all()) {
    times_of_day.insert((event.time % kDay + kDay) % kDay);
    if (times_of_day.size() > 2 || event.time % (kHour / 4) != 0) return false;
  }
  const int64_t apart = *times_of_day.rbegin() - *times_of_day.begin();
  return apart == 0 || apart == kHour || apart == kDay - kHour;
}

void DropDuplicates(Events& events, int threads, Account& account) {
  if (AreWholeDays(events)) return;
  std::atomic<size_t> dropped = 0;
  ParallelFor(events.parts().size(), threads, [&](size_t p, int /*thread*/) {
    absl::flat_hash_set<std::pair<ItemIndex, uint32_t>> seen;
    ForEachRun(events.parts()[p], AreTied, [&](EventRun tied) {
      if (tied.size() == 1) return;
      seen.clear();
      for (Event& event : tied) {
        if (!seen.emplace(event.item, uint32_t{event.row_hash}).second) event.item = kDropped;
      }
    });
    dropped += EraseDropped(events.parts()[p]);
  });
  account.Drop("a duplicate, the same in every column", dropped);
}

void DropBots(uint64_t gap, size_t items, int threads, Events& events, Account& account) {
  Sessions::Columns columns;
  std::vector<SessionTraits> traits;
  std::vector<Event*> starts;
  const size_t most = events.size() / 2;
  ReserveTable(events.size(), columns.items);
  ReserveTable(most, traits);
  ReserveTable(most, starts);
  for (Events::Part& part : events.parts()) {
    ForEachSession(part, gap, [&](EventRun session) {
      if (session.size() < 2) return;
      for (const Event& event : session) columns.items.push_back(event.item);
      columns.offsets.push_back(columns.items.size());
      traits.push_back(session.size() < kLeastBotEvents ? SessionTraits() : TraitsOf(session));
      starts.push_back(session.data());
    });
  }
  columns.users.resize(starts.size());
  const Sessions sessions(std::move(columns));
  const std::vector<Bot> bots = FindBots(sessions, traits, items, threads);
  for (const auto& [s, reason] : bots) {
    const EventRun session(starts[s], sessions[s].size());
    size_t dropped = 0;
    for (Event& event : session) {
      if (IsOrdering(event)) continue;
      event.item = kDropped;
      ++dropped;
    }
    account.Drop(reason, dropped,
                 absl::StrCat(session.size(), " events from ",
                              TimeText(absl::FromUnixNanos(session.front().time))));
  }
  if (!bots.empty()) std::ranges::for_each(events.parts(), EraseDropped);
}

}  // namespace spare
