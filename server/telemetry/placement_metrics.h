#pragma once

#include <array>
#include <mutex>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "prometheus/counter.h"
#include "prometheus/family.h"
#include "recommend/call.h"
#include "recommend/placements.h"

namespace spare {

// Counts replies by stored placement, arm and fullness. Safe to call from several threads.
class PlacementMetrics {
 public:
  explicit PlacementMetrics(prometheus::Family<prometheus::Counter>& family) : family_(family) {}

  // Keeps series for just these placements, and for requests that name none. May be given null.
  void Set(const Placements* placements);

  void Count(Calls calls);

 private:
  using Key = std::pair<std::string, std::string>;  // A placement and an arm.

  prometheus::Family<prometheus::Counter>& family_;
  std::mutex mutex_;
  std::string name_;  // Of the placements.
  absl::flat_hash_map<Key, std::array<prometheus::Counter*, 4>> series_;
};

}  // namespace spare
