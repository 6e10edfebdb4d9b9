#pragma once

#include <string>

#include "absl/status/status.h"
#include "data/event_log.h"

namespace spare {

struct ItemFileOptions {
  std::string id_column;  // If empty, it is found by its usual names.
  std::string encoding;
};

// Gives the log's items the attributes in a table with an id column, over any that the log gave.
// Items that it lacks or marks as unavailable become so, and all others available. Rows for other
// items are passed over.
//
// An unreadable row is an error, since it would hide a product. So is a table whose items account
// for under half of the log's events, since its ids are then most likely of another kind.
absl::Status ReadItemFile(const std::string& path, const ItemFileOptions& options, EventLog& log);

}  // namespace spare
