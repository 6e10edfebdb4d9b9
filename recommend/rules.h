#pragma once

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "catalog/inventory.h"
#include "core/item_mask.h"
#include "recommend/call.h"
#include "recommend/variant_choice.h"

namespace spare {

// A request's filter, boosts and caps, in terms of one inventory.
struct Rules {
  struct Cap {
    const AttributeColumn* column;
    int most;
  };

  static absl::StatusOr<Rules> Of(const Request& request, const Inventory& inventory,
                                  Checkpoint checkpoint);

  VariantChoice choice;

  // These two are of representatives. The mask is always restricted, to no more than those that are
  // recommendable.
  ItemMask mask;
  std::vector<Boost> boosts;
  std::vector<Cap> caps;

  const AttributeColumn* prices = nullptr;  // Null without a revenue weight.
  float revenue_weight = 0;
};

}  // namespace spare
