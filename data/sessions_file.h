#pragma once

#include <string>

#include "absl/status/status.h"
#include "data/event_log.h"

namespace spare {

// Appends the sessions of a file that holds one a line: ids separated by white space, in which
// white space and % are percent-encoded.
absl::Status ReadSessionsFile(const std::string& path, EventLog& log);

}  // namespace spare
