#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/time/time.h"
#include "catalog/inventory.h"
#include "core/sessions.h"

namespace spare {

// Products' ids with their weights, in the units of RankByTrend.
using Trends = std::vector<std::pair<std::string, float>>;

// Counts the events that one server receives, for STRATEGY_TRENDING. A session counts once for a
// product, and a count halves in six hours. Safe to call from several threads.
class TrendCounter {
 public:
  // `age` is that of the event.
  void Count(std::string_view session, std::string_view product, EventType type,
             absl::Duration age);

  // Lets `elapsed` pass, and returns the leading products. Each loses the most that one session can
  // give, so none is there on a single session's account.
  Trends Advance(absl::Duration elapsed);

 private:
  std::mutex mutex_;
  absl::flat_hash_map<std::string, double> weights_;

  // What each pair of a session and a product has given, by hash. The older half is dropped when
  // the newer is full.
  absl::flat_hash_map<uint64_t, uint8_t> counted_;
  absl::flat_hash_map<uint64_t, uint8_t> counted_earlier_;
};

// The items of `trends`, weighted by those and by `trained` together, best first. No item weighs
// less than it does in `trained`.
Ranking CombineTrends(const Trends& trends, const Ranking& trained, const Inventory& inventory);

}  // namespace spare
