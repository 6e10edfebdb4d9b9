#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "recommend/call.h"
#include "server/runtime/deployment.h"
#include "server/runtime/method.h"

namespace spare {

enum class Stage : uint8_t { kWarmUp, kQueue, kInference };

// The server's Prometheus metrics. No label takes its value from a request. Safe to call from
// several threads.
class Metrics {
 public:
  Metrics();
  ~Metrics();

  // Serves /metrics at HOST:PORT until StopExposing, and returns the port. `queued` is called for
  // each scrape.
  absl::StatusOr<int> Expose(const std::string& address, std::function<size_t()> queued);
  void StopExposing();

  void CountRequest(Method method, absl::StatusCode code, absl::Duration took);
  void CountStage(Stage stage, absl::Duration took);

  // Takes a batch that has been answered.
  void CountBatch(Calls calls, absl::Duration took);

  void CountReload(bool succeeded);
  void CountUpdatedItems(size_t items);
  void SetStateInStep(bool is_in_step);
  void CountUnloggedReplies(size_t replies);
  void CountRecordedEvent(EventType type);
  void SetUploadDelay(const char* log, absl::Duration delay);

  // Drops the series of placements and arms that are no longer stored. `placements` may be null.
  void SetPlacements(const Placements* placements, bool is_up_to_date);

  // Drops the series of versions that are no longer in service.
  void SetServing(const Serving& serving, bool is_up_to_date);

 private:
  struct Instruments;
  std::unique_ptr<Instruments> instruments_;
};

}  // namespace spare
