#pragma once

#include <cstddef>

// What one core can do at most, with the instruction set in use.
namespace spare {

// Products of bytes that are summed in a microsecond, all in registers.
double MultiplyRate();

// The time to read so many bytes, from wherever they stay between passes.
double MicrosecondsToRead(size_t bytes);

}  // namespace spare
