#pragma once

#include <cstdint>
#include <ranges>
#include <vector>

#include "core/item.h"

namespace spare {

// A row of a log that was kept.
struct Event {
  static constexpr int32_t kNoPrice = -1;

  // The hash of the session's id, which spares a table of them all. Among a hundred million
  // sessions, the odds that any two are taken for one are 1 in 3,700.
  uint64_t session;
  int64_t time;  // Nanoseconds since 1970.
  double order;
  ItemIndex item;
  int32_t price;  // As LogAttributes numbers them.
  uint32_t user;  // A hash too, or 0 if the row has none.
};

// A log's events, dealt into parts by session. Each part fits a processor's cache, and can be
// worked on alone.
class Events {
 public:
  static constexpr int kPartBits = 8;

  // Names the event that would be added next for `session`, for operator[].
  size_t NextPlace(uint64_t session) const {
    return parts_[PartOf(session)].size() << kPartBits | PartOf(session);
  }

  Event& operator[](size_t place) { return parts_[place % parts_.size()][place >> kPartBits]; }

  void Add(const Event& event) { parts_[PartOf(event.session)].push_back(event); }

  size_t size() const {
    size_t count = 0;
    for (const std::vector<Event>& part : parts_) count += part.size();
    return count;
  }

  auto all() const { return std::views::join(parts_); }
  std::span<std::vector<Event>> parts() { return parts_; }

 private:
  static size_t PartOf(uint64_t session) { return session >> (64 - kPartBits); }

  std::vector<std::vector<Event>> parts_{size_t{1} << kPartBits};
};

}  // namespace spare
