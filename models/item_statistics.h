#pragma once

#include <vector>

#include "core/sessions.h"

namespace spare {

// What a log says about one item, whatever the session. recommend/version_io.cc names the fields
// too.
struct ItemStatistics {
  float events;
  float log_events;
  float log_sessions;
  float log_season_sessions;  // The same with older sessions counting less,
  float log_recent_sessions;  // and less still,
  float log_latest_sessions;  // and next to nothing.
  float return_rate;          // The share of its events that are not its first in a session.
  float stay_rate;            // The share that it directly follows itself.
  float entry_rate;           // The share that open a session.
  float exit_rate;            // The share that close one.
  float first_seen;           // The roots of the ages of its first and last sessions.
  float last_seen;
};

std::vector<ItemStatistics> MeasureItems(const History& history);

}  // namespace spare
