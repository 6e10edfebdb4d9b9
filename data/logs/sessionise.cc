#include "data/logs/sessionise.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <span>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "core/memory.h"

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

// A session, with its events that are no removals.
struct Found {
  int64_t end_time;
  Event* first;
  uint32_t size;
  uint32_t steps;
};

// What one part of the events holds.
struct Survey {
  void Add(EventRun session) {
    constexpr uint64_t kLong = absl::ToInt64Nanoseconds(absl::Hours(48));
    Found found = {0, session.data(), static_cast<uint32_t>(session.size()), 0};
    for (const Event* last = nullptr; const Event& event : session) {
      has_details |= event.only_undoes || event.price != Event::kNoPrice || event.quantity > 0;
      if (event.only_undoes) continue;
      if (last != nullptr && SameTime(*last, event))
        ++(AreTied(*last, event) ? unordered_ties : ordered_ties);
      last = &event;
      found.end_time = event.time;
      ++found.steps;
    }
    if (found.steps > 0) sessions.push_back(found);
    steps += found.steps;
    if (Between(session.front(), session.back()) > kLong) in_long_sessions += session.size();
  }

  void Add(const Survey& other) {
    sessions.insert(sessions.end(), other.sessions.begin(), other.sessions.end());
    steps += other.steps;
    ordered_ties += other.ordered_ties;
    unordered_ties += other.unordered_ties;
    in_long_sessions += other.in_long_sessions;
    has_details |= other.has_details;
  }

  bool AreBaskets() const { return 2 * unordered_ties > steps - sessions.size(); }

  std::vector<Found> sessions;
  size_t steps = 0;
  size_t ordered_ties = 0;
  size_t unordered_ties = 0;
  size_t in_long_sessions = 0;
  bool has_details = false;
};

Survey SurveyOf(Events& events, const SessionOptions& options) {
  std::vector<Survey> parts(events.parts().size());
  ParallelFor(parts.size(), options.threads, [&](size_t p, int /*thread*/) {
    ForEachSession(events.parts()[p], options.gap,
                   [&](EventRun session) { parts[p].Add(session); });
  });
  Survey all;
  size_t sessions = 0;
  for (const Survey& part : parts) sessions += part.sessions.size();
  ReserveTable(sessions, all.sessions);
  for (const Survey& part : parts) all.Add(part);
  return all;
}

void AccountFor(const Survey& survey, size_t events, uint64_t gap, Account& account) {
  account.Drop("a removal from the cart, which only undoes an addition", events - survey.steps);
  account.ties_by_order_column = survey.ordered_ties;
  (survey.AreBaskets() ? account.ties_shuffled : account.ties_by_file) = survey.unordered_ties;
  if (survey.AreBaskets()) {
    account.notes.emplace_back(
        "Most events tie and nothing orders them, so the sessions are taken as baskets: ties get a "
        "seeded order that the file's cannot affect. If a column orders them, name it with "
        "--order-column.");
  }
  if (gap == kNoGap && 5 * survey.in_long_sessions > events) {
    account.notes.push_back(absl::StrCat(100 * survey.in_long_sessions / events,
                                         "% of the events are in sessions that last for days. "
                                         "--session-gap 30m would cut those into visits."));
  }
}

// The columns have room for it.
void Write(EventRun events, size_t session, const LogAttributes& attributes,
           Sessions::Columns& to) {
  absl::flat_hash_map<ItemIndex, size_t> carted;  // The place of each item's last addition.
  UserHash& user =
      to.users[session];  // The last customer, since a guest may sign in; or else the browser.
  for (size_t place = to.offsets[session]; const Event& event : events) {
    if (event.user != 0 && (event.user & kCustomerBit) >= (user & kCustomerBit)) user = event.user;
    if (event.only_undoes) {
      if (const auto added = carted.extract(event.item))
        to.details[added.mapped()].removed_after = place - added.mapped();
      continue;
    }
    to.items[place] = event.item;
    to.types[place] = event.type;
    if (!to.times.empty()) to.times[place] = event.time;
    if (!to.details.empty()) {
      to.details[place] = {attributes.PriceOf(event.price), event.quantity};
      if (event.type == EventType::kAddToCart) carted[event.item] = place;
    }
    ++place;
  }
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

void SortSessions(Events& events, int threads, EventLog& log) {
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
  log.account.notes.emplace_back(
      "Many users share each session id, so each user's part is taken as a session.");
  if (auto& names = log.names.sessions; !names.empty()) {
    for (const Event& event : events.all())
      names.try_emplace(Mix(event.session + event.user), std::string(names[event.session]));
  }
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
  Survey survey = SurveyOf(events, options);
  AccountFor(survey, events.size(), options.gap, log.account);
  std::vector<Found>& sessions = survey.sessions;
  if (sessions.empty()) return;
  ParallelFor(survey.AreBaskets() ? events.parts().size() : 0, options.threads,
              [&](size_t p, int /*thread*/) { ShuffleTies(events.parts()[p], log.catalog); });
  SortByEnd(sessions, options.threads);

  Sessions::Columns columns;
  const auto make = [](size_t size, auto& column) {
    ReserveTable(size, column);
    column.resize(size);
  };
  ParallelFor(2, options.threads, [&](size_t half, int /*thread*/) {
    if (half == 0) return make(options.has_times ? survey.steps : 0, columns.times);
    make(survey.steps, columns.items);
    make(survey.steps, columns.types);
    make(survey.has_details ? survey.steps : 0, columns.details);
    make(sessions.size(), columns.users);
    columns.offsets.reserve(sessions.size() + 1);
    for (const Found& found : sessions)
      columns.offsets.push_back(columns.offsets.back() + found.steps);
  });
  ParallelFor(sessions.size(), options.threads, [&](size_t s, int /*thread*/) {
    const Found& later = sessions[std::min(s + 8, sessions.size() - 1)];
    for (size_t i = 0; i < std::min(later.size, 6U); ++i) __builtin_prefetch(later.first + i);
    Write({sessions[s].first, sessions[s].size}, s, attributes, columns);
  });
  for (size_t s = 0; s < sessions.size() && !log.names.sessions.empty(); ++s)
    log.names.session_hashes.push_back(sessions[s].first->session);
  log.sessions = Sessions(std::move(columns));
}

}  // namespace spare
