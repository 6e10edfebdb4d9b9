#pragma once

#include <functional>
#include <string>
#include <thread>

#include "absl/status/status.h"
#include "server/runtime/deployment.h"
#include "server/runtime/log.h"

namespace spare {

// Keeps a deployment in step with an item state that other servers change too.
class StateFollower {
 public:
  // `deployment` must outlive this. `on_poll` hears whether each attempt to catch up succeeded.
  StateFollower(Deployment& deployment, Log log, std::function<void(bool)> on_poll)
      : deployment_(deployment), log_(std::move(log)), on_poll_(std::move(on_poll)) {}

  // Catches up if it can. An outage is no error, but a fault that waiting will not cure is.
  absl::Status Start();

  // Polls on a thread of its own until this is destroyed.
  void Watch();

 private:
  absl::Status CatchUp();
  void Report(const absl::Status& status);

  Deployment& deployment_;
  Log log_;
  std::function<void(bool)> on_poll_;
  absl::Status last_;
  std::jthread thread_;  // Last, so that it is joined first.
};

}  // namespace spare
