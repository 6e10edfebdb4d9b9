#pragma once

#include <cstdint>

#include "core/item.h"
#include "core/rows.h"
#include "core/sessions.h"

namespace spare {

// What a log says about one item's relation to another.
struct Link {
  ItemIndex item;

  // The pair's weighted count over the root of the product of the two items' degrees, a degree
  // being the sum of an item's weighted counts. In (0, 1], and the same in both directions.
  float strength;

  uint32_t together;  // Times the two were within the window of each other.
  uint32_t after;     // Times `item` came directly after the row's item.
  uint32_t before;    // Times it came directly before.
};

struct LinkOptions {
  size_t window = 2;         // Items up to this many steps apart form a pair.
  float distance_power = 0;  // A pair counts 1 / distance^power.
  float size_power = 0;      // And 1 / size^power, of its session.
  float recency = 0;         // And exp(-recency * age), age being a fraction of the log.
  size_t max_links = 9;      // An item keeps this many of its links.
  int threads = 1;
};

// Returns each item's strongest links to other items, strongest first. Time follows events times
// window, and memory follows events plus the links kept.
Rows<Link> CountLinks(const History& history, const LinkOptions& options);

}  // namespace spare
