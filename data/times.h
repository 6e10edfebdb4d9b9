#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace spare {

// Returns nanoseconds since 1970, or nothing if `text` is no time between the years 1678 and 2262.
//
// With a `format`, as strptime takes it, that alone is read. Otherwise: Unix seconds, milliseconds,
// microseconds or nanoseconds, told apart by size and with any fraction; or a date that starts with
// its year, with any time of day and zone. A time without a zone is taken as UTC.
std::optional<int64_t> ParseEventTime(std::string_view text, std::string_view format);

}  // namespace spare
