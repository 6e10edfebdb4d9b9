#include "data/sessionise.h"

#include <algorithm>
#include <array>
#include <atomic>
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

// In nanoseconds. Unsigned, since times can be further apart than a signed number holds.
uint64_t Between(const Event& a, const Event& b) { return static_cast<uint64_t>(b.time) - a.time; }

// SplitMix64's finaliser.
uint64_t Mix(uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

// A stable sort that first deals the values into `count` buckets, which must follow their order.
template <typename T, typename Bucket, typename Key>
void BucketSort(std::span<T> values, size_t count, const Bucket& bucket_of, const Key& key,
                int threads) {
  const auto buckets = GroupIntoRows<T>(count, [&](const auto& emit) {
    for (const T& value : values) emit(bucket_of(value), value);
  });
  ParallelFor(count, threads, [&](size_t b, int /*thread*/) {
    const std::span<T> bucket = values.subspan(buckets.offset(b), buckets[b].size());
    std::ranges::copy(buckets[b], bucket.begin());
    if (!std::ranges::is_sorted(bucket, {}, key)) std::ranges::stable_sort(bucket, {}, key);
  });
}

// Brings each session's events together, in order.
void SortPart(Run events) {
  const int bits = std::max(static_cast<int>(std::bit_width(events.size() / 2)), 1);
  const auto hash = [](const Event& event) { return std::rotl(event.session, Events::kPartBits); };
  BucketSort(
      events, size_t{1} << bits, [&](const Event& event) { return hash(event) >> (64 - bits); },
      [&](const Event& event) { return std::tuple(hash(event), event.time, event.order); }, 1);
}

// Counts over sorted events.
struct Tally {
  void Add(Run events, uint64_t gap) {
    size_t shared = 0;
    size_t following = 0;
    std::array<size_t, 2> ties = {};
    ForEachRun(events, SameSession, [&](Run session) {
      size_t changes = 0;
      uint32_t user = 0;
      for (size_t i = 0; i < session.size(); ++i) {
        const Event& event = session[i];
        if (event.user != 0 && std::exchange(user, event.user) != event.user) ++changes;
        if (i == 0 || Between(session[i - 1], event) > gap) continue;
        ++following;
        if (SameTime(session[i - 1], event)) ++ties[Tied(session[i - 1], event) ? 1 : 0];
      }
      // A shopper who signs in also gives a session two users.
      if (changes > 2) shared += session.size();
    });
    in_shared_sessions += shared;
    followers += following;
    ordered_ties += ties[0];
    unordered_ties += ties[1];
  }

  std::atomic<size_t> in_shared_sessions = 0;  // Those of several users.
  std::atomic<size_t> followers = 0;
  std::atomic<size_t> ordered_ties = 0;
  std::atomic<size_t> unordered_ties = 0;
};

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

// Sorts the events, and returns whether the sessions are baskets.
bool SortAndAccount(Events& events, uint64_t gap, int threads, Account& account) {
  std::optional<Tally> tally;
  const auto sort = [&](bool by_user) {
    tally.emplace();
    ParallelFor(events.parts().size(), threads, [&](size_t p, int /*thread*/) {
      const Run part = events.parts()[p];
      for (Event& event : by_user ? part : Run()) event.session = Mix(event.session + event.user);
      SortPart(part);
      tally->Add(part, gap);
    });
    return &*tally;
  };
  const Tally* counts = sort(false);
  // Some trackers number each user's sessions from 1, so that one id holds many users' sessions.
  if (2 * counts->in_shared_sessions > events.size()) {
    account.notes.emplace_back(
        "Many users share each session id, so each user's part is taken as a session.");
    counts = sort(true);
  }
  account.ties_by_order_column = counts->ordered_ties;
  const bool are_baskets = 2 * counts->unordered_ties > counts->followers;
  (are_baskets ? account.ties_shuffled : account.ties_by_file) = counts->unordered_ties;
  if (are_baskets) {
    account.notes.emplace_back(
        "Most events tie and nothing orders them, so the sessions are taken as baskets: ties get a "
        "seeded order that the file's cannot affect. If a column orders them, name it with "
        "--order-column.");
  }
  return are_baskets;
}

struct Found {
  int64_t end_time;
  Session items;
};

struct Part {
  std::vector<ItemIndex> items;
  std::vector<Found> sessions;
  size_t in_long_sessions = 0;
};

Part Cut(Run events, uint64_t gap) {
  constexpr uint64_t kLong = absl::ToInt64Nanoseconds(absl::Hours(48));
  Part part;
  part.items.reserve(events.size());
  ForEachRun(
      events,
      [&](const Event& a, const Event& b) { return SameSession(a, b) && Between(a, b) <= gap; },
      [&](Run session) {
        for (const Event& event : session) part.items.push_back(event.item);
        part.sessions.push_back({session.back().time, Session(part.items).last(session.size())});
        if (Between(session.front(), session.back()) > kLong)
          part.in_long_sessions += session.size();
      });
  return part;
}

// Ties stay in the order of the hashes, so the order of rows cannot matter.
void SortByEnd(std::span<Found> sessions, int threads) {
  const auto [first, last] = std::ranges::minmax(sessions, {}, &Found::end_time);
  const auto since = [start = first.end_time](const Found& session) {
    return static_cast<uint64_t>(session.end_time) - start;
  };
  const uint64_t width = since(last) / (1 + sessions.size() / 1024) + 1;
  BucketSort(
      sessions, since(last) / width + 1,
      [&](const Found& session) { return since(session) / width; }, &Found::end_time, threads);
}

}  // namespace

void Sessionise(Events events, absl::Duration gap, int threads, EventLog& log) {
  const size_t count = events.size();
  const uint64_t pause =
      gap == absl::InfiniteDuration() ? UINT64_MAX : absl::ToInt64Nanoseconds(gap);
  const bool are_baskets = SortAndAccount(events, pause, threads, log.account);
  std::vector<Part> parts(events.parts().size());
  ParallelFor(parts.size(), threads, [&](size_t p, int /*thread*/) {
    std::vector<Event> part = std::move(events.parts()[p]);
    if (are_baskets) ShuffleTies(part, log.catalog);
    parts[p] = Cut(part, pause);
  });

  size_t found = 0;
  size_t in_long_sessions = 0;
  for (const Part& part : parts) {
    found += part.sessions.size();
    in_long_sessions += part.in_long_sessions;
  }
  if (gap == absl::InfiniteDuration() && 5 * in_long_sessions > count) {
    log.account.notes.push_back(absl::StrCat(100 * in_long_sessions / count,
                                             "% of the events are in sessions that last for days. "
                                             "--session-gap 30m would cut those into visits."));
  }

  std::vector<Found> sessions;
  sessions.reserve(found);
  for (const Part& part : parts)
    sessions.insert(sessions.end(), part.sessions.begin(), part.sessions.end());
  SortByEnd(sessions, threads);
  log.sessions.Reserve(found, count);
  log.end_times.reserve(found);
  for (const Found& session : sessions) {
    log.sessions.Add(session.items);
    log.end_times.push_back(absl::FromUnixNanos(session.end_time));
  }
}

}  // namespace spare
