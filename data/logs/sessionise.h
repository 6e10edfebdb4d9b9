#pragma once

#include "data/logs/event.h"
#include "data/logs/event_log.h"
#include "data/logs/log_attributes.h"

namespace spare {

inline constexpr uint64_t kNoGap = UINT64_MAX;

// Brings each session's events together: by time, then by their order, then as they stood.
void SortSessions(Events& events, int threads, EventLog& log);

// For sorted events whose times are only their rows' numbers. Gives all of a session's events the
// number of its last row, so that their order alone decides.
void SortUntimedSessions(Events& events);

struct SessionOptions {
  uint64_t gap;  // Sessions are cut at longer pauses, in nanoseconds.
  bool has_times;
  int threads;
};

// Fills in the log's sessions, whatever their length, from sorted events. Where most events tie,
// the sessions are baskets, and ties get an order that depends on the ids alone.
void Sessionise(Events events, const SessionOptions& options, const LogAttributes& attributes,
                EventLog& log);

}  // namespace spare
