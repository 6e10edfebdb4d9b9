#pragma once

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "catalog/inventory.h"
#include "core/item_mask.h"
#include "recommend/call.h"

namespace spare {

// A request's filter, boosts and caps, in terms of one inventory.
struct Rules {
  struct Cap {
    const AttributeColumn* column;
    int most;
  };

  static absl::StatusOr<Rules> Of(const Request& request, const Inventory& inventory,
                                  Checkpoint checkpoint);

  ItemMask mask;  // Always restricted, to no more than the recommendable items.
  std::vector<Boost> boosts;
  std::vector<Cap> caps;
};

}  // namespace spare
