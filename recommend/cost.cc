#include "recommend/cost.h"

#include <algorithm>

#include "recommend/limits.h"
#include "recommend/recommender.h"

namespace spare {
namespace {

// Each of these takes about as long as a plain request does on a small catalogue.
constexpr double kIdsLookedUp = 1000;
constexpr double kValuesSearched = 25;
constexpr double kItemsReturned = 100;
constexpr double kItemsExplained = 50;
constexpr double kItemsUnderCap = 20;
constexpr double kAttributeBytes = 16384;

double CostOf(const v1::Condition& condition) {
  return 0.5 + (condition.any_of().size() + condition.none_of().size()) / kValuesSearched;
}

}  // namespace

double CostOf(const Call& call) {
  if (!call.status.ok()) return 1;
  const v1::RecommendRequest& request = *call.request;
  const double items = call.list != nullptr ? call.list->size() : std::clamp(request.k(), 0, kMaxK);
  const double returned = std::max<double>(items, kDefaultK);
  double cost = 1 + (returned - kDefaultK) / kItemsReturned;
  if (request.explain()) cost += returned / kItemsExplained;
  cost += request.caps().size() * returned / kItemsUnderCap;

  // The few ids of a usual request are part of the 1.
  const int ids = request.session().events().size() + request.filter().exclude_item_ids().size();
  cost += std::max(ids - 100, 0) / kIdsLookedUp;
  for (const v1::Condition& condition : request.filter().conditions()) cost += CostOf(condition);
  if (!request.boosts().empty()) cost += 1;  // The search is done with and without them.
  for (const v1::Boost& boost : request.boosts()) cost += CostOf(boost.condition());

  for (int a = 0; a < std::min(request.return_attributes().size(), kMaxAttributes); ++a) {
    const auto* column = call.recommender->inventory().FindColumn(request.return_attributes(a));
    if (column != nullptr)
      cost += returned * static_cast<double>(64 + column->longest()) / kAttributeBytes;
  }
  return cost;
}

}  // namespace spare
