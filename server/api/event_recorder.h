#pragma once

#include <memory>
#include <thread>

#include "absl/status/statusor.h"
#include "recommend/live_trends.h"
#include "server/runtime/deployment.h"
#include "server/runtime/memory_budget.h"
#include "server/telemetry/metrics.h"
#include "spare/v1/events.pb.h"
#include "storage/logs/rolling_log.h"

namespace spare {

// Answers Events.Record: appends to the event log, and counts the events into the deployment's
// trends. Safe to call from several threads.
class EventRecorder {
 public:
  // The last two must outlive this.
  EventRecorder(std::unique_ptr<RollingLog> log, Deployment& deployment, Metrics& metrics);

  // Returns once the events are on the local disk. The lines count against `memory`.
  absl::StatusOr<v1::RecordResponse> Record(const v1::RecordRequest& request,
                                            MemoryBudget::Reservation& memory);

 private:
  void Count(const v1::RecordRequest& request, absl::Time now);

  std::unique_ptr<RollingLog> log_;
  Deployment& deployment_;
  Metrics& metrics_;
  TrendCounter trends_;
  std::jthread publisher_;  // Last, so that it is joined first.
};

}  // namespace spare
