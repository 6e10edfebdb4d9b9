#pragma once

#include <cstdint>

namespace spare {

// One entry in a row of a sparse matrix.
struct Term {
  int32_t column;
  float weight;
};

}  // namespace spare
