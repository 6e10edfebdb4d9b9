#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "core/catalog.h"

namespace spare {

// The names and texts of an item's attributes.
using Attributes = std::vector<std::pair<std::string_view, std::string_view>>;

// Finds the trained items most like a new one: those that share its values, the words in them and
// its band of price, the rarer the better. Safe to call from several threads.
class ContentNeighbours {
 public:
  // `popularity` has a value for each item, and must outlive this.
  ContentNeighbours(const Catalog& catalog, std::span<const float> popularity);

  // Best first, scored by the logarithm of similarity times popularity. None if nothing is
  // shared.
  Ranking Of(const Attributes& attributes) const;

 private:
  struct Holder {
    uint64_t term;
    ItemIndex item;
  };

  std::span<const float> popularity_;
  std::vector<Holder> holders_;  // By term, and then the most popular first.
};

}  // namespace spare
