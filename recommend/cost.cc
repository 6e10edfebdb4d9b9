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
constexpr double kVariantsChecked = 200'000;
constexpr double kAttributeBytes = 16384;

double CostOf(const Request::Condition& condition, const Inventory& inventory) {
  const AttributeColumn* column = inventory.FindColumn(condition.attribute);
  const size_t variants = inventory.variants().of_new_parents().count() +
                          (column == nullptr ? 0 : column->mixed.count());
  return 0.5 + static_cast<double>(variants) / kVariantsChecked +
         static_cast<double>(condition.any_of.size() + condition.none_of.size()) / kValuesSearched;
}

}  // namespace

double CostOf(const Call& call) {
  if (!call.status.ok()) return 1;
  const Request& request = call.request;
  const Inventory& inventory = call.recommender->inventory();
  const auto returned =
      static_cast<double>(std::max({request.k, request.item_ids.size(), size_t{kDefaultK}}));
  double cost = 1 + (returned - kDefaultK) / kItemsReturned;
  if (request.explain) cost += returned / kItemsExplained;
  cost += static_cast<double>(request.caps.size()) * returned / kItemsUnderCap;

  // The few ids of a usual request are part of the 1.
  const auto ids = static_cast<double>(request.session.size() + request.history.size() +
                                       request.excluded_ids.size());
  cost += std::max(ids - 100, 0.0) / kIdsLookedUp;
  for (const Request::Condition& condition : request.conditions)
    cost += CostOf(condition, inventory);
  if (request.revenue_weight > 0) cost += 1;
  if (!request.boosts.empty() || (request.arm != nullptr && !request.arm->request.boosts.empty()) ||
      request.strategy == v1::STRATEGY_SIMILAR)
    cost += 1;  // The search is done with and without them.
  for (const Request::Boost& boost : request.boosts) cost += CostOf(boost.condition, inventory);

  for (const std::string_view name : request.return_attributes) {
    if (const AttributeColumn* column = inventory.FindColumn(name))
      cost += returned * static_cast<double>(64 + column->longest()) / kAttributeBytes;
  }
  return cost;
}

}  // namespace spare
