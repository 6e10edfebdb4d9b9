#pragma once

#include <algorithm>
#include <cstdint>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "absl/time/time.h"
#include "core/item.h"
#include "core/rows.h"

namespace spare {

enum class EventType : uint8_t {
  kView,
  kAddToCart,
  kRemoveFromCart,
  kWishlist,
  kCheckout,
  kPurchase
};

// A hash of a user's id, or 0 for a guest.
using UserHash = uint64_t;

// What a log says of an event besides its item, type and time. Each is 0 if it says nothing.
struct EventDetails {
  float price = 0;
  float quantity = 0;

  // For an addition to the cart that was undone: how many later events came before that, plus 1.
  uint32_t removed_after = 0;
};

// All that is known of one session. `types`, `times` and `details` have a value for each item, or
// none if the log lacks them. Times are in nanoseconds since 1970.
struct SessionView {
  Session items;
  std::span<const EventType> types;
  std::span<const int64_t> times;
  UserHash user = 0;
  std::span<const EventDetails> details;
};

// Sessions, oldest first, as columns that share their offsets.
class Sessions {
 public:
  // For filling or editing in place. Each of the last four is by event, and all but `items` may be
  // empty.
  struct Columns {
    std::vector<uint64_t> offsets = {0};
    std::vector<UserHash> users;
    std::vector<ItemIndex> items;
    std::vector<EventType> types;
    std::vector<int64_t> times;
    std::vector<EventDetails> details;
  };

  Sessions() = default;
  explicit Sessions(Columns columns)
      : items_(std::move(columns.offsets), std::move(columns.items)),
        types_(std::move(columns.types)),
        times_(std::move(columns.times)),
        details_(std::move(columns.details)),
        users_(std::move(columns.users)) {}
  explicit Sessions(Rows<ItemIndex> items, std::vector<EventType> types = {})
      : items_(std::move(items)), types_(std::move(types)), users_(items_.size()) {}

  Columns Release() && {
    auto [offsets, items] = std::move(items_).Release();
    return {std::move(offsets), std::move(users_), std::move(items),
            std::move(types_),  std::move(times_), std::move(details_)};
  }

  size_t size() const { return items_.size(); }
  Session operator[](size_t session) const { return items_[session]; }

  SessionView view(size_t session) const {
    const auto part = [&](const auto& column) {
      return column.empty() ? std::span(column)
                            : std::span(column).subspan(offset(session), items_[session].size());
    };
    return {items_[session], part(types_), part(times_), users_[session], part(details_)};
  }

  // All sessions' items, one after another, and where a session starts among them.
  std::span<const ItemIndex> events() const { return items_.values(); }
  size_t offset(size_t session) const { return items_.offset(session); }
  std::span<const EventType> types() const { return types_; }
  const Rows<ItemIndex>& items() const { return items_; }

  // The next two need times.
  bool has_times() const { return !times_.empty(); }
  absl::Time end_time(size_t session) const {
    return absl::FromUnixNanos(view(session).times.back());
  }
  size_t CountEndedBy(absl::Time time) const {
    const auto all = std::views::iota(size_t{0}, size());
    return std::ranges::partition_point(all, [&](size_t s) { return end_time(s) <= time; }) -
           all.begin();
  }

  // Every session must have the same columns.
  void Add(const SessionView& session) {
    items_.Add(session.items);
    types_.insert(types_.end(), session.types.begin(), session.types.end());
    times_.insert(times_.end(), session.times.begin(), session.times.end());
    details_.insert(details_.end(), session.details.begin(), session.details.end());
    users_.push_back(session.user);
  }

 private:
  Rows<ItemIndex> items_;
  std::vector<EventType> types_;
  std::vector<int64_t> times_;
  std::vector<EventDetails> details_;
  std::vector<UserHash> users_;  // By session.
};

// The oldest sessions of a log: all that a model may know at some point in time.
//
// A log numbers its items in order of first appearance, so the items of a history are exactly those
// below items(). The sessions must outlive it.
class History {
 public:
  explicit History(const Sessions& sessions) : History(sessions, sessions.size()) {}

  History(const Sessions& sessions, size_t size) : sessions_(&sessions), size_(size) {
    if (!events().empty()) items_ = std::ranges::max(events()) + 1;
  }

  size_t size() const { return size_; }
  size_t items() const { return items_; }

  // As in Sessions.
  Session operator[](size_t session) const { return (*sessions_)[session]; }
  SessionView view(size_t session) const { return sessions_->view(session); }
  std::span<const ItemIndex> events() const { return sessions_->events().first(offset(size_)); }
  size_t offset(size_t session) const { return sessions_->offset(session); }

  History Oldest(size_t size) const { return {*sessions_, size}; }

 private:
  const Sessions* sessions_;
  size_t size_;
  size_t items_ = 0;
};

}  // namespace spare
