#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "core/item.h"

namespace spare {

inline bool AllFinite(std::span<const float> values) {
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

// One vector for each item, row after row.
struct ItemVectors {
  size_t dimensions = 1;
  std::vector<float> values;

  size_t size() const { return values.size() / dimensions; }

  std::span<const float> operator[](ItemIndex item) const {
    return std::span(values).subspan(item * dimensions, dimensions);
  }

  bool AreFinite() const { return AllFinite(values); }
};

}  // namespace spare
