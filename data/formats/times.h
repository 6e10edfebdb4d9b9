#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/time/time.h"

namespace spare {

// What a time can mean, in nanoseconds since 1970, if a date of three short numbers is read as
// day-month-year, as month-day-year or as year-month-day. A time that says which it is has the same
// value in all three. Text that is no time between the years 1678 and 2262 has none.
using TimeReadings = std::array<std::optional<int64_t>, 3>;

// With a `format`, as strptime takes it, that alone is read. Otherwise: Unix seconds, milliseconds,
// microseconds or nanoseconds, told apart by size and with any fraction; or a date, with any time
// of day and zone. A time without a zone is taken as UTC.
TimeReadings ParseEventTime(std::string_view text, std::string_view format);

// A number and one of s, m, h, d and w, as in "30m"; or "0".
std::optional<absl::Duration> ParseSpan(std::string_view text);

}  // namespace spare
