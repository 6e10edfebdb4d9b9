#include "data/logs/sessionise.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <span>
#include <tuple>

#include "absl/strings/str_cat.h"

namespace spare {
namespace {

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
void SortPart(EventRun events) {
  const int bits = std::max(static_cast<int>(std::bit_width(events.size() / 2)), 1);
  const auto hash = [](const Event& event) { return std::rotl(event.session, Events::kPartBits); };
  BucketSort(
      events, size_t{1} << bits, [&](const Event& event) { return hash(event) >> (64 - bits); },
      [&](const Event& event) { return std::tuple(hash(event), event.time, event.order); }, 1);
}

// The events of those sessions that several users share.
size_t CountShared(EventRun events) {
  size_t shared = 0;
  ForEachRun(events, SameSession, [&](EventRun session) {
    size_t changes = 0;
    std::array<UserHash, 2> last = {};  // Of browsers, and of customers.
    for (const Event& event : session) {
      if (event.user != 0 &&
          std::exchange(last[event.user & kCustomerBit], event.user) != event.user)
        ++changes;
    }
    // A shopper who signs in also gives a session two users.
    if (changes > 2) shared += session.size();
  });
  return shared;
}

void ShuffleTies(EventRun events, const Catalog& catalog) {
  ForEachRun(events, AreTied, [&](EventRun tied) {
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

// Returns whether the sessions are baskets.
bool AccountForTies(Events& events, uint64_t gap, Account& account) {
  size_t followers = 0;
  size_t unordered = 0;
  for (const EventRun part : events.parts()) {
    ForEachSession(part, gap, [&](EventRun session) {
      followers += session.size() - 1;
      for (size_t i = 1; i < session.size(); ++i) {
        if (SameTime(session[i - 1], session[i]))
          ++(AreTied(session[i - 1], session[i]) ? unordered : account.ties_by_order_column);
      }
    });
  }
  const bool are_baskets = 2 * unordered > followers;
  (are_baskets ? account.ties_shuffled : account.ties_by_file) = unordered;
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
  EventRun events;
};

// Appends runs of events to a log's sessions.
class Appender {
 public:
  Appender(bool has_times, bool has_details, const LogAttributes& attributes, Sessions& sessions)
      : has_times_(has_times),
        has_details_(has_details),
        attributes_(attributes),
        sessions_(sessions) {}

  void Append(EventRun events) {
    items_.clear();
    types_.clear();
    times_.clear();
    details_.clear();
    if (!carted_.empty()) carted_.clear();
    UserHash user = 0;  // The last customer, since a guest may sign in; or else the browser.
    for (const Event& event : events) {
      if (event.user != 0 && (event.user & kCustomerBit) >= (user & kCustomerBit))
        user = event.user;
      if (event.only_undoes) {
        if (const auto added = carted_.extract(event.item))
          details_[added.mapped()].removed_after = items_.size() - added.mapped();
        continue;
      }
      if (has_details_ && event.type == EventType::kAddToCart) carted_[event.item] = items_.size();
      items_.push_back(event.item);
      types_.push_back(event.type);
      if (has_times_) times_.push_back(event.time);
      if (has_details_) details_.push_back({attributes_.PriceOf(event.price), event.quantity});
    }
    const SessionView session = {items_, types_, times_, user, details_};
    if (sessions_.size() == 0) sessions_.Reserve(expected_sessions, expected_events, session);
    sessions_.Add(session);
  }

  size_t expected_sessions = 0;
  size_t expected_events = 0;

 private:
  bool has_times_;
  bool has_details_;
  const LogAttributes& attributes_;
  Sessions& sessions_;
  std::vector<ItemIndex> items_;
  std::vector<EventType> types_;
  std::vector<int64_t> times_;
  std::vector<EventDetails> details_;
  absl::flat_hash_map<ItemIndex, size_t> carted_;  // The place of each item's last addition.
};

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

void SortSessions(Events& events, int threads, Account& account) {
  const auto sort = [&](bool by_user) {
    std::atomic<size_t> shared = 0;
    ParallelFor(events.parts().size(), threads, [&](size_t p, int /*thread*/) {
      const EventRun part = events.parts()[p];
      for (Event& event : by_user ? part : EventRun())
        event.session = Mix(event.session + event.user);
      SortPart(part);
      shared += CountShared(part);
    });
    return shared.load();
  };
  // Some trackers number each user's sessions from 1, so that one id holds many users' sessions.
  if (2 * sort(false) <= events.size()) return;
  account.notes.emplace_back(
      "Many users share each session id, so each user's part is taken as a session.");
  sort(true);
}

void SortUntimedSessions(Events& events) {
  for (const EventRun part : events.parts()) {
    ForEachRun(part, SameSession, [](EventRun session) {
      for (Event& event : session) event.time = session.back().time;
      std::ranges::stable_sort(session, {}, &Event::order);
    });
  }
}

void Sessionise(Events events, const SessionOptions& options, const LogAttributes& attributes,
                EventLog& log) {
  const size_t count = events.size();
  const bool are_baskets = AccountForTies(events, options.gap, log.account);
  ParallelFor(are_baskets ? events.parts().size() : 0, options.threads,
              [&](size_t p, int /*thread*/) { ShuffleTies(events.parts()[p], log.catalog); });

  constexpr uint64_t kLong = absl::ToInt64Nanoseconds(absl::Hours(48));
  std::vector<Found> sessions;
  size_t in_long_sessions = 0;
  size_t removals = 0;
  bool has_details = false;
  for (const EventRun part : events.parts()) {
    ForEachSession(part, options.gap, [&](EventRun session) {
      const Event* last = nullptr;
      for (const Event& event : session) {
        event.only_undoes ? void(++removals) : void(last = &event);
        has_details |= event.only_undoes || event.price != Event::kNoPrice || event.quantity > 0;
      }
      if (last != nullptr) sessions.push_back({last->time, session});
      if (Between(session.front(), session.back()) > kLong) in_long_sessions += session.size();
    });
  }
  log.account.Drop("a removal from the cart, which only undoes an addition", removals);
  if (options.gap == kNoGap && 5 * in_long_sessions > count) {
    log.account.notes.push_back(absl::StrCat(100 * in_long_sessions / count,
                                             "% of the events are in sessions that last for days. "
                                             "--session-gap 30m would cut those into visits."));
  }
  if (sessions.empty()) return;

  SortByEnd(sessions, options.threads);
  Appender appender(options.has_times, has_details, attributes, log.sessions);
  appender.expected_sessions = sessions.size();
  appender.expected_events = count;
  for (size_t s = 0; s < sessions.size(); ++s) {
    __builtin_prefetch(sessions[std::min(s + 8, sessions.size() - 1)].events.data());
    appender.Append(sessions[s].events);
  }
}

}  // namespace spare
