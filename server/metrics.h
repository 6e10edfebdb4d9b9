#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "recommend/call.h"

namespace spare {

enum class Method : uint8_t { kRecommend, kBatchRecommend, kGetModel };
enum class Stage : uint8_t { kWarmUp, kQueue, kInference };

// The server's Prometheus metrics. No label takes its value from a request. Safe to call from
// several threads.
class Metrics {
 public:
  explicit Metrics(const v1::GetModelResponse& model);
  ~Metrics();

  // Serves /metrics at HOST:PORT until StopExposing, and returns the port. `queued` is called for
  // each scrape.
  absl::StatusOr<int> Expose(const std::string& address, std::function<size_t()> queued);
  void StopExposing();

  void CountRequest(Method method, absl::StatusCode code, absl::Duration took);
  void CountStage(Stage stage, absl::Duration took);

  // Takes a batch that has been answered.
  void CountBatch(std::span<const Call> calls);

 private:
  struct Instruments;
  std::unique_ptr<Instruments> instruments_;
};

}  // namespace spare
