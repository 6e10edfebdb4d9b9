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
class Likeness {
 public:
  // `standing` is each item's popularity, and must outlive this.
  Likeness(const Catalog& catalog, std::span<const float> standing);

  // Best first, scored by the logarithm of likeness times popularity. None if nothing is shared.
  Ranking LikesOf(const Attributes& attributes) const;

 private:
  struct Holder {
    uint64_t term;
    ItemIndex item;
  };

  std::span<const float> standing_;
  std::vector<Holder> holders_;  // By term, and then the most popular first.
};

}  // namespace spare
