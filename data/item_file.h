#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "data/event_log.h"

namespace spare {

// Gives the log's items the attributes in a table with an id column, which `id_column` names if it
// is not empty. Rows for other items are passed over. It is an error if the table's items account
// for under half of the log's events, since its ids are then most likely of another kind.
absl::Status ReadItemFile(const std::string& path, std::string_view id_column, EventLog& log);

}  // namespace spare
