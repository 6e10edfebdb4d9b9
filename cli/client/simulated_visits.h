#pragma once

#include <string>

#include "absl/status/status.h"
#include "cli/client/client.h"
#include "data/logs/event_log.h"

namespace spare {

// Acts out the sessions of `shop` from `first` on, as a shop's backend would: each visitor views a
// product, is shown `placement`, and has all further events recorded. A visitor who is shown
// nothing that they were going to look at leaves half of the time. That rule is invented, so a lift
// that follows from it says nothing of any real shop.
absl::Status SimulateVisits(const Client& client, const EventLog& shop, size_t first,
                            const std::string& placement);

}  // namespace spare
