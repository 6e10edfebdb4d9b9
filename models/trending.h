#pragma once

#include "core/sessions.h"

namespace spare {

// How long before the end of `history` a session ended. A log without times counts as a year long.
float AgeInDays(const History& history, size_t session);

// What a session gives an item's trend, by the strongest of its events on it.
inline int TrendWeight(EventType type) {
  return type == EventType::kView ? 4 : type == EventType::kPurchase ? 6 : 5;
}

// The first `items` items by the sessions of the log's last days that hold them.
Ranking RankByTrend(const History& history, size_t items);

}  // namespace spare
