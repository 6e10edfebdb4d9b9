#pragma once

#include <vector>

#include "absl/time/time.h"
#include "data/event.h"
#include "data/event_log.h"

namespace spare {

// Fills in the log's sessions, whatever their length, and their end times.
//
// A session's events go by time, then by their order, then as they stand in `events`; but where
// most events tie on the first two, the sessions are baskets, and ties get an order that depends on
// the ids alone. Sessions are cut at pauses longer than `gap`.
void Sessionise(std::vector<Event> events, absl::Duration gap, EventLog& log);

}  // namespace spare
