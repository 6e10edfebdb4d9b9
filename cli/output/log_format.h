#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace spare {

// With "json", each line of std::cerr from now on is an object with a time, a level and a message.
absl::Status SetLogFormat(std::string_view format);

bool IsLogJson();

// Writes a line to std::cerr. Safe to call from several threads.
void LogLine(const std::string& line);

}  // namespace spare
