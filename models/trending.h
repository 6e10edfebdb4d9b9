#pragma once

#include "core/sessions.h"

namespace spare {

// How long before the end of `history` a session ended. A log without times counts as a year long.
float AgeInDays(const History& history, size_t session);

// The first `items` items by the sessions of the log's last days that hold them. A purchase counts
// for more than a view.
Ranking RankByTrend(const History& history, size_t items);

}  // namespace spare
