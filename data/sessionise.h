#pragma once

#include "absl/time/time.h"
#include "data/event.h"
#include "data/event_log.h"

namespace spare {

// Fills in the log's sessions, whatever their length, and their end times.
//
// A session's events go by time, then by their order, then as they stand in `events`; but where
// most events tie on the first two, the sessions are baskets, and ties get an order that depends on
// the ids alone. Sessions are cut at pauses longer than `gap`.
void Sessionise(Events events, absl::Duration gap, int threads, EventLog& log);

}  // namespace spare
