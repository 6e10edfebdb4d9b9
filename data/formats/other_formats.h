#pragma once

#include <string_view>

namespace spare {

// If a file that starts with these bytes is in a known format that is not read: what it is and what
// to do, as a literal. Otherwise nothing. The first 512 bytes are enough.
std::string_view OtherFormat(std::string_view start);

}  // namespace spare
