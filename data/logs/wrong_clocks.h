#pragma once

#include "absl/time/time.h"
#include "data/logs/account.h"
#include "data/logs/event.h"

namespace spare {

// Drops the events that are dated after `now`, or far from the bulk of the log, and accounts for
// them. It always leaves some. docs/input.md has the rules.
void DropWrongClocks(absl::Time now, Events& events, Account& account);

}  // namespace spare
