#pragma once

#include "absl/time/time.h"
#include "data/logs/event.h"
#include "data/logs/event_log.h"

namespace spare {

inline constexpr uint64_t kNoGap = UINT64_MAX;

// Brings each session's events together: by time, then by their order, then as they stood.
void SortSessions(Events& events, int threads, Account& account);

// Fills in the log's sessions, whatever their length, from sorted events.
// Sessions are cut at pauses longer than `gap` nanoseconds. Where most events tie, the sessions are
// baskets, and ties get an order that depends on the ids alone.
void Sessionise(Events events, uint64_t gap, int threads, EventLog& log);

}  // namespace spare
