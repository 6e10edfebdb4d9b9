#pragma once

#include <algorithm>
#include <span>
#include <string_view>

#include "core/item.h"
#include "core/rows.h"

namespace spare {

// Sessions, oldest first.
using Sessions = Rows<ItemIndex>;

// The blob in which a version keeps the sessions that it learned from.
inline constexpr std::string_view kSessionsBlob = "sessions";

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
  Session operator[](size_t session) const { return (*sessions_)[session]; }

  // All sessions' events, one after another, and where a session starts among them.
  std::span<const ItemIndex> events() const { return sessions_->values().first(offset(size_)); }
  size_t offset(size_t session) const { return sessions_->offset(session); }

  History Oldest(size_t size) const { return {*sessions_, size}; }

 private:
  const Sessions* sessions_;
  size_t size_;
  size_t items_ = 0;
};

}  // namespace spare
