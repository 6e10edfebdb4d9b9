#pragma once

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "catalog/inventory.h"
#include "core/item_mask.h"
#include "recommend/call.h"
#include "recommend/rule_cache.h"

namespace spare {

// A request's filter, boosts and caps, in terms of one inventory.
struct Rules {
  struct Cap {
    const AttributeColumn* column;
    int most;
  };

  // `cache` is the inventory's.
  static absl::StatusOr<Rules> Of(const Request& request, const Inventory& inventory,
                                  RuleCache& cache, Checkpoint checkpoint);

  std::shared_ptr<const RuleSets> sets;

  // It is always restricted, to no more than the representatives that are recommendable.
  ItemMask mask;
  std::vector<Cap> caps;

  const AttributeColumn* prices = nullptr;  // Null without a revenue weight.
  float revenue_weight = 0;
};

}  // namespace spare
