#pragma once

#include <string>

#include "cli/output/output.h"
#include "data/logs/event_log.h"

namespace spare {

// What the reader understood of a log, for a terminal and for a program.
std::string SummaryText(const EventLog& log);
Json SummaryJson(const EventLog& log);

}  // namespace spare
