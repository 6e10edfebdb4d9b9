#pragma once

#include <cstdint>
#include <ranges>
#include <span>
#include <vector>

#include "core/hash.h"
#include "core/item.h"
#include "core/mapped_vector.h"
#include "core/sessions.h"
#include "data/formats/values.h"

namespace spare {

// Set in the hash of a customer's id, and clear in that of a browser's.
inline constexpr UserHash kCustomerBit = 1;

// Unlike Abseil's, it is the same in every run.
inline uint64_t HashOfId(std::string_view id) {
  return std::hash<std::string_view>()(WithoutPointZero(id));
}

// A row of a log that was kept.
struct Event {
  static constexpr int32_t kNoPrice = -1;

  // The hash of the session's id, which spares a table of them all. Among a hundred million
  // sessions, the odds that any two are taken for one are 1 in 3,700.
  uint64_t session;
  int64_t time;  // Nanoseconds since 1970.
  double order;
  UserHash user;
  ItemIndex item;
  int32_t price;   // As LogAttributes numbers them.
  float quantity;  // 0 if the row has none.

  // Of all the row's values. It is compared only between events of one session, time and item.
  uint32_t row_hash : 28;
  EventType type : 3;
  bool only_undoes : 1;  // A removal from the cart, which is no step of its session.
};

inline bool IsOrdering(const Event& event) { return event.type >= EventType::kCheckout; }

inline bool SameSession(const Event& a, const Event& b) { return a.session == b.session; }
inline bool SameTime(const Event& a, const Event& b) {
  return SameSession(a, b) && a.time == b.time;
}
inline bool AreTied(const Event& a, const Event& b) { return SameTime(a, b) && a.order == b.order; }

// In nanoseconds. Unsigned, since times can be further apart than a signed number holds.
inline uint64_t Between(const Event& a, const Event& b) {
  return static_cast<uint64_t>(b.time) - a.time;
}

using EventRun = std::span<Event>;

// Calls `visit` for each stretch of events in which every neighbouring pair is `together`.
template <typename Together, typename Visit>
void ForEachRun(EventRun events, const Together& together, const Visit& visit) {
  for (size_t begin = 0, end = 1; begin < events.size(); begin = end++) {
    while (end < events.size() && together(events[end - 1], events[end])) ++end;
    visit(events.subspan(begin, end - begin));
  }
}

// For sorted events. A session also ends at a pause longer than `gap`.
template <typename Visit>
void ForEachSession(EventRun events, uint64_t gap, const Visit& visit) {
  ForEachRun(
      events,
      [&](const Event& a, const Event& b) { return SameSession(a, b) && Between(a, b) <= gap; },
      visit);
}

// A log's events, dealt into parts by session. Each part fits a processor's cache, and can be
// worked on alone.
class Events {
 public:
  using Part = MappedVector<Event>;
  static constexpr int kPartBits = 8;

  // Names the event that comes after `earlier` others in the part of `session`, for operator[].
  static size_t PlaceOf(uint64_t session, size_t earlier) {
    return earlier << kPartBits | PartOf(session);
  }
  static size_t PartOf(uint64_t session) { return session >> (64 - kPartBits); }

  Event& operator[](size_t place) { return parts_[place % parts_.size()][place >> kPartBits]; }

  void Add(const Event& event) {
    Part& part = parts_[PartOf(event.session)];
    part.push_back(event);
    __builtin_prefetch(part.end(), /*rw=*/1);
  }

  size_t size() const {
    size_t count = 0;
    for (const Part& part : parts_) count += part.size();
    return count;
  }

  auto all() const { return std::views::join(parts_); }
  std::span<Part> parts() { return parts_; }

 private:
  std::vector<Part> parts_ = std::vector<Part>(size_t{1} << kPartBits);
};

}  // namespace spare
