#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "core/progress.h"
#include "data/logs/event_log.h"
#include "eval/system_under_test.h"

namespace spare {

struct BatchOptions {
  v1::RecommendRequest request;  // All but its shopper.
  bool per_user = false;         // If not, per session.
  std::string out;
  int threads = 1;
};

// Writes a list for each session or user of a log that was read as shoppers, and returns how many.
// A user is asked about at their newest session, with the earlier ones as history; for buying
// again, all are history.
absl::StatusOr<size_t> WriteLists(const SystemUnderTest& system, const EventLog& log,
                                  const BatchOptions& options, Progress& progress);

}  // namespace spare
