#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "recommend/call.h"
#include "recommend/rules.h"

namespace spare {

struct Pin {
  ItemIndex item;  // The one to show, which may be a variant.
  size_t place;    // From 0.
};

// Those of the request's pins that hold at its time and that the rules allow, in the order of their
// places. For a list to rank, `listed` has its items, and no others are pinned.
std::vector<Pin> PinsOf(const Request& request, const Inventory& inventory, const Rules& rules,
                        std::span<const ItemIndex> listed);

// Moves or inserts the pinned items, and keeps the request's first k. Each takes the score of the
// item that it pushes down.
void PlacePins(std::span<const Pin> pins, const Request& request, const Variants& variants,
               Result& result);

}  // namespace spare
