#pragma once

#include <ostream>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "data/logs/event_log.h"

// A `.sessions` file holds one session a line: ids separated by white space, in which white space,
// control characters and % are percent-encoded.
namespace spare {

// By its name, which may also end in .gz or .zst.
bool IsSessionsFile(std::string_view path);

// Appends the file's sessions, whatever their length. Each id counts as a row.
absl::Status ReadSessionsFile(const std::string& path, const std::string& encoding, EventLog& log);

void WriteSessions(const EventLog& log, std::ostream& out);

}  // namespace spare
