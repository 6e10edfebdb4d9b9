#include "server/telemetry/placement_metrics.h"

namespace spare {
namespace {

constexpr std::array kResults = {"full", "short", "empty", "error"};

// A place in kResults. A ranked list has all that it was given.
size_t ResultOf(const Call& call) {
  if (!call.status.ok()) return 3;
  const size_t given = call.result.items.size();
  return given >= call.request.k ? 0 : given > 0 ? 1 : 2;
}

}  // namespace

void PlacementMetrics::Set(const Placements* placements) {
  const std::scoped_lock lock(mutex_);
  const std::string name = placements == nullptr ? "" : placements->name();
  if (std::exchange(name_, name) == name && !series_.empty()) return;
  const auto old = std::exchange(series_, {});
  const auto add = [&](const std::string& placement, const std::string& arm) {
    for (size_t i = 0; i < kResults.size(); ++i) {
      series_[Key(placement, arm)][i] =
          &family_.Add({{"placement", placement}, {"arm", arm}, {"result", kResults[i]}});
    }
  };
  add("", "");
  for (size_t i = 0; placements != nullptr && i < placements->all().size(); ++i) {
    for (const Arm& arm : placements->all()[i].arms) add(arm.placement->name, arm.name);
  }
  for (const auto& [key, counters] : old) {
    if (series_.contains(key)) continue;
    for (prometheus::Counter* counter : counters) family_.Remove(counter);
  }
}

void PlacementMetrics::Count(Calls calls) {
  const std::scoped_lock lock(mutex_);
  for (const Call* call : calls) {
    const Arm* arm = call->request.arm;
    const auto found = series_.find(arm == nullptr ? Key() : Key(arm->placement->name, arm->name));
    if (found != series_.end() && !call->request.is_preview)
      found->second[ResultOf(*call)]->Increment();
  }
}

}  // namespace spare
