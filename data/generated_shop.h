#pragma once

#include <cstddef>
#include <cstdint>

#include "data/logs/event_log.h"

namespace spare {

struct ShopOptions {
  size_t sessions = 12000;
  uint32_t seed = 1;

  // Adds carts, purchases, returning customers, goods that run out, and a catalogue in which shoes
  // have sizes.
  bool sells = false;
};

// An invented outdoor and kitchen shop, with a month of sessions. Items have a name, a category, a
// brand and a price. A shopper compares products of one kind within a budget, leans to one brand,
// goes back to earlier ones, and moves on to things that go with them.
EventLog GenerateShop(const ShopOptions& options);

// The catalogue of a shop that sells.
CatalogSnapshot GenerateCatalog(const EventLog& shop);

}  // namespace spare
