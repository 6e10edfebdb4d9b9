#pragma once

#include <string>

namespace spare {

// 128 random bits in hexadecimal, so that no two processes ever make the same one.
std::string RandomId();

}  // namespace spare
