#include "data/sessionise.h"

#include <algorithm>
#include <bit>
#include <span>
#include <tuple>

#include "absl/strings/str_cat.h"

namespace spare {
namespace {

using Run = std::span<Event>;

// Calls `visit` for each stretch of events in which every neighbouring pair is `together`.
template <typename Together, typename Visit>
void ForEachRun(Run events, const Together& together, const Visit& visit) {
  for (size_t begin = 0, end = 1; begin < events.size(); begin = end++) {
    while (end < events.size() && together(events[end - 1], events[end])) ++end;
    visit(events.subspan(begin, end - begin));
  }
}

bool SameSession(const Event& a, const Event& b) { return a.session == b.session; }
bool SameTime(const Event& a, const Event& b) { return SameSession(a, b) && a.time == b.time; }
bool Tied(const Event& a, const Event& b) { return SameTime(a, b) && a.order == b.order; }

absl::Duration Between(const Event& a, const Event& b) {
  return absl::FromUnixNanos(b.time) - absl::FromUnixNanos(a.time);
}

// SplitMix64's finaliser.
uint64_t Mix(uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

// Sessions are hashes, so their top bits deal the events into small even buckets.
void SortBySessionAndTime(std::vector<Event>& events) {
  const int bits = std::max(static_cast<int>(std::bit_width(events.size() / 1024)), 1);
  const auto buckets = GroupIntoRows<Event>(size_t{1} << bits, [&](const auto& emit) {
    for (const Event& event : events) emit(event.session >> (64 - bits), event);
  });
  for (size_t b = 0; b < buckets.size(); ++b) {
    const Run bucket = Run(events).subspan(buckets.offset(b), buckets[b].size());
    std::ranges::copy(buckets[b], bucket.begin());
    std::ranges::stable_sort(bucket, {}, [](const Event& event) {
      return std::tie(event.session, event.time, event.order);
    });
  }
}

// Some trackers number each user's sessions from 1, so that one id holds many users' sessions. A
// shopper who signs in also gives a session two users, but seldom.
bool IdsAreSharedByUsers(Run events) {
  size_t in_shared = 0;
  ForEachRun(events, SameSession, [&](Run session) {
    size_t changes = 0;
    uint32_t user = 0;
    for (const Event& event : session) {
      if (event.user != 0 && std::exchange(user, event.user) != event.user) ++changes;
    }
    if (changes > 2) in_shared += session.size();
  });
  return 2 * in_shared > events.size();
}

void ShuffleTies(Run events, const Catalog& catalog) {
  ForEachRun(events, Tied, [&](Run tied) {
    // An item's several lines get keys of their own, or they would always end up side by side.
    std::ranges::sort(tied, {}, &Event::item);
    uint64_t key = 0;
    for (size_t i = 0; i < tied.size(); ++i) {
      if (i == 0 || tied[i].item != tied[i - 1].item)
        key = tied[i].session + std::hash<std::string>()(catalog.id(tied[i].item));
      key = Mix(key + 1);
      tied[i].order = static_cast<double>(key >> 11);
    }
    std::ranges::sort(tied, {}, &Event::order);
  });
}

void OrderTies(Run events, absl::Duration gap, EventLog& log) {
  Account& account = log.account;
  size_t followers = 0;
  for (size_t i = 1; i < events.size(); ++i) {
    const Event& before = events[i - 1];
    if (SameSession(before, events[i]) && Between(before, events[i]) <= gap) ++followers;
    if (SameTime(before, events[i]))
      ++(Tied(before, events[i]) ? account.ties_by_file : account.ties_by_order_column);
  }
  if (2 * account.ties_by_file <= followers) return;
  account.ties_shuffled = std::exchange(account.ties_by_file, 0);
  account.notes.emplace_back(
      "Most events tie and nothing orders them, so the sessions are taken as baskets: ties get a "
      "seeded order that the file's cannot affect. If a column orders them, name it with "
      "--order-column.");
  ShuffleTies(events, log.catalog);
}

}  // namespace

void Sessionise(std::vector<Event> events, absl::Duration gap, EventLog& log) {
  SortBySessionAndTime(events);
  if (IdsAreSharedByUsers(events)) {
    log.account.notes.emplace_back(
        "Many users share each session id, so each user's part is taken as a session.");
    for (Event& event : events) event.session = Mix(event.session + event.user);
    SortBySessionAndTime(events);
  }
  OrderTies(events, gap, log);

  struct Found {
    int64_t end_time;
    Run events;
  };
  std::vector<Found> sessions;
  size_t in_long_sessions = 0;
  ForEachRun(
      events,
      [&](const Event& a, const Event& b) { return SameSession(a, b) && Between(a, b) <= gap; },
      [&](Run session) {
        sessions.push_back({session.back().time, session});
        if (Between(session.front(), session.back()) > absl::Hours(48))
          in_long_sessions += session.size();
      });
  if (gap == absl::InfiniteDuration() && 5 * in_long_sessions > events.size()) {
    log.account.notes.push_back(absl::StrCat(100 * in_long_sessions / events.size(),
                                             "% of the events are in sessions that last for days. "
                                             "--session-gap 30m would cut those into visits."));
  }

  // Ties stay in the order of the hashes, so the order of rows cannot matter.
  std::ranges::stable_sort(sessions, {}, &Found::end_time);
  std::vector<ItemIndex> items;
  for (const Found& session : sessions) {
    items.clear();
    for (const Event& event : session.events) items.push_back(event.item);
    log.sessions.Add(items);
    log.end_times.push_back(absl::FromUnixNanos(session.end_time));
  }
}

}  // namespace spare
