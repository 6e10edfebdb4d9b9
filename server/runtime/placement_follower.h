#pragma once

#include <functional>
#include <thread>

#include "absl/status/status.h"
#include "server/runtime/deployment.h"
#include "server/runtime/log.h"
#include "storage/versions/store.h"

namespace spare {

// Keeps a deployment on a store's current placements, or else on the last good ones. It has a
// thread of its own, so that a change does not wait for a large version to load.
class PlacementFollower {
 public:
  using OnPoll = std::function<void(const Placements*, bool is_up_to_date)>;

  // `deployment` must outlive this.
  PlacementFollower(const Store& store, Deployment& deployment, Log log, OnPoll on_poll)
      : store_(store),
        files_(store.ForPlacements()),
        deployment_(deployment),
        log_(std::move(log)),
        on_poll_(std::move(on_poll)) {}

  // Fails if the store has placements but none can be read, since blocked items would be shown.
  absl::Status Start();

  // Polls until this is destroyed.
  void Watch(absl::Duration interval);

 private:
  absl::Status Follow(const Store& files);
  void Use(Placements::Shared placements);
  void Report(const absl::Status& status);

  Store store_;
  Store files_;
  Deployment& deployment_;
  Log log_;
  OnPoll on_poll_;
  Placements::Shared placements_;
  absl::Status last_;
  std::jthread thread_;  // Last, so that it is joined first.
};

}  // namespace spare
