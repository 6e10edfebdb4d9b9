#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/sessions.h"

namespace spare {

struct ShopperEvent {
  static constexpr float kNoTime = -1;

  ItemIndex item;
  EventType type = EventType::kView;
  float quantity = 0;   // 0 if it is not known.
  float age = kNoTime;  // In seconds before the moment that is asked about.
};

using ShopperEvents = std::span<const ShopperEvent>;

// All that a request says of its shopper, or that a log knew of one at some moment.
struct Shopper {
  std::vector<ShopperEvent> session;  // Oldest first, with any removals from the cart.
  std::vector<ShopperEvent> history;  // Likewise, from earlier visits.
};

// The models read this many of a history's newest events.
inline constexpr size_t kMaxHistoryEvents = 3000;

// What was added to the cart or taken to the checkout, and not removed or bought since. Ascending.
std::vector<ItemIndex> CartOf(ShopperEvents session);

// What an order is to be completed from: the cart; or else the order that was just placed; or else
// the newest event's item. Ascending.
std::vector<ItemIndex> SubjectOf(ShopperEvents session);

// Appends the events of a logged session from `begin` to below `end`, with the removals among them.
// Their ages count back from `now`, in nanoseconds since 1970, if the log has times.
void AppendEvents(const SessionView& session, size_t begin, size_t end, int64_t now,
                  std::vector<ShopperEvent>& events);

// Each makes events look as they do from a caller who leaves that out.
void ForgetTimes(std::span<ShopperEvent> events);
void ForgetTypes(std::vector<ShopperEvent>& events);

}  // namespace spare
