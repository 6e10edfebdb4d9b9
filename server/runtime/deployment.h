#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "recommend/recommender.h"
#include "recommend/request.h"
#include "storage/state/item_store.h"

namespace spare {

// The versions in service at one moment. Either may be null.
struct Serving {
  Recommender::Shared current;
  Recommender::Shared canary;
  double canary_percent = 0;

  // Null if neither has that name.
  Recommender::Shared Find(std::string_view version) const;

  // As Recommender::With, for both versions.
  template <typename Change>
  Serving With(const Change& change) const {
    return {current == nullptr ? nullptr : current->With(change),
            canary == nullptr ? nullptr : canary->With(change), canary_percent};
  }

  // Null if there are none.
  const Placements* placements() const {
    return current == nullptr ? nullptr : current->placements().get();
  }

  // The version named, or by default the current one.
  absl::StatusOr<const Recommender*> Choose(std::string_view version) const;

  absl::StatusOr<const Recommender*> Route(const Request& request) const;
};

// Keeps the versions in service in step with their live item state, placements and trends. Readers
// never wait for a writer. Safe to call from several threads.
class Deployment {
 public:
  explicit Deployment(std::unique_ptr<ItemStore> state)
      : state_(std::move(state)), is_state_known_(!state_->IsShared()) {}

  std::shared_ptr<const Serving> serving() const;

  // Puts these versions in service, with the state applied. If that is shared and not yet known,
  // they wait for CatchUp.
  absl::Status Deploy(Serving wanted);

  // What Deploy was last given.
  std::shared_ptr<const Serving> deployed() const;

  // Each holds for the versions in service, and for all later ones.
  void SetPlacements(Placements::Shared placements);
  void SetTrends(Trends trends);

  bool is_state_shared() const { return state_->IsShared(); }

  // Puts in force what other servers have changed. Returns a warning, or nothing.
  absl::StatusOr<std::string> CatchUp();

  // Returns once the update is durable and serving() has it. `request` must be within the limits.
  absl::Status Update(const v1::UpdateItemsRequest& request);

 private:
  struct Waiting {
    const v1::UpdateItemsRequest* request;
    bool done = false;
    absl::Status status;
  };

  absl::Status Commit(std::span<Waiting* const> updates);
  void Publish(Serving serving, std::shared_ptr<const Serving>& slot);

  // Adds the placements and the trends to any version that is new to service. Needs writing_.
  void PutInService(Serving next);

  void NoteMissed(std::span<const ItemState> states);

  absl::StatusOr<Serving> WithState(const Serving& versions) const;

  // The same, with `writing` released meanwhile: on a large catalogue it takes seconds, for which
  // no update should wait.
  absl::StatusOr<Serving> Prepare(const Serving& versions, std::unique_lock<std::mutex>& writing);

  std::mutex deploying_;
  std::mutex writing_;  // Held from reading the state until what follows from it is published.
  std::unique_ptr<ItemStore> state_;
  bool is_state_known_;  // And all of it is in force.
  Placements::Shared placements_;
  Trends trends_;
  // What has changed during Prepare. It is dropped if anything may have.
  std::optional<absl::flat_hash_map<std::string, ItemState>> missed_;

  mutable std::mutex mutex_;  // Guards all below, and is held only for moments.
  std::shared_ptr<const Serving> serving_ = std::make_shared<Serving>();
  std::shared_ptr<const Serving> deployed_ = serving_;
  std::vector<Waiting*> waiting_;
};

}  // namespace spare
