#pragma once

#include <cstdint>

#include "core/item.h"

namespace spare {

// A row of a log that was kept.
struct Event {
  static constexpr int32_t kNoPrice = -1;

  // The hash of the session's id, which spares a table of them all. Among a hundred million
  // sessions, the odds that any two are taken for one are 1 in 3,700.
  uint64_t session;
  int64_t time;  // Nanoseconds since 1970.
  double order;
  ItemIndex item;
  int32_t price;  // As LogAttributes numbers them.
  uint32_t user;  // A hash too, or 0 if the row has none.
};

}  // namespace spare
