#pragma once

#include <span>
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

  void Save(Blobs& blobs) const {
    PutValue<uint64_t>("item_vectors.dimensions", dimensions, blobs);
    PutArray<float>("item_vectors.f32", values, blobs);
  }

  static absl::StatusOr<ItemVectors> Take(Blobs& blobs) {
    ItemVectors vectors;
    SPARE_ASSIGN_OR_RETURN(vectors.dimensions,
                           TakeValue<uint64_t>("item_vectors.dimensions", blobs));
    SPARE_ASSIGN_OR_RETURN(vectors.values, TakeArray<float>("item_vectors.f32", blobs));
    return vectors;
  }
};

}  // namespace spare
