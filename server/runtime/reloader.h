#pragma once

#include <functional>
#include <map>
#include <string>
#include <thread>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/runtime/deployment.h"
#include "server/runtime/log.h"
#include "storage/versions/store.h"

namespace spare {

// Keeps a deployment on the versions and the catalogue that a store points to. A version is
// verified, self-tested and warmed up before the swap, and what is in service stays there until
// then.
class Reloader {
 public:
  struct Options {
    Device device = Device::kCpu;
    bool exact = false;
    absl::Duration interval = absl::Seconds(1);
    Log log = [](auto&) {};
    std::function<void(bool succeeded)> on_load = [](bool) {};  // Not for those of the start.
    std::function<void(const Serving&, bool is_up_to_date)> on_poll = [](auto&, bool) {};
  };

  // `deployment` must outlive this.
  Reloader(Store store, Deployment& deployment, Options options)
      : store_(std::move(store)), deployment_(deployment), options_(std::move(options)) {}

  // Deploys the current version, or else the last good one. An empty store is no error.
  absl::Status LoadFirst();

  // Polls on a thread of its own until this is destroyed.
  void Watch();

 private:
  struct Failure {
    absl::Time retry_at;
    std::string message;
  };

  void Poll();

  // Returns whether snapshot_ is the store's current one.
  bool FollowCatalog();
  void ReleaseMemory() const;
  absl::StatusOr<Recommender::Shared> Load(const Store& store, const std::string& version) const;

  // Null if the version cannot be loaded now.
  Recommender::Shared Get(const std::string& version, const Serving& serving);
  void Fail(const std::string& subject, const absl::Status& status, absl::Time start);

  Store store_;
  Store snapshots_ = store_.Snapshots();
  Deployment& deployment_;
  Options options_;
  std::map<std::string, Failure> failures_;  // By version, and for the catalogue.
  CatalogSnapshot::Shared snapshot_;         // Null until the store has had one.

  // What the last swap replaced. Held for a while, so that no worker has to free it.
  std::shared_ptr<const Serving> retired_;

  std::jthread thread_;  // Last, so that it is joined first.
};

}  // namespace spare
