#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/blobs.h"
#include "core/item.h"

namespace spare {

// One vector for each item, row after row.
struct ItemVectors {
  size_t dimensions = 1;
  std::vector<float> values;

  size_t size() const { return values.size() / dimensions; }

  std::span<const float> operator[](ItemIndex item) const {
    return std::span(values).subspan(item * dimensions, dimensions);
  }

  void Save(const std::string& name, Blobs& blobs) const {
    PutValue<uint64_t>(name + ".dimensions", dimensions, blobs);
    PutArray<float>(name + ".f32", values, blobs);
  }

  static absl::StatusOr<ItemVectors> Take(const std::string& name, Blobs& blobs) {
    ItemVectors vectors;
    SPARE_ASSIGN_OR_RETURN(vectors.dimensions, TakeValue<uint64_t>(name + ".dimensions", blobs));
    SPARE_ASSIGN_OR_RETURN(vectors.values, TakeArray<float>(name + ".f32", blobs));
    return vectors;
  }
};

}  // namespace spare
