#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "catalog/attribute_column.h"
#include "core/catalog.h"
#include "core/rows.h"

namespace spare {

// The names and texts of an item's attributes.
using Attributes = std::vector<std::pair<std::string_view, std::string_view>>;

// Finds the trained items most like a new one: those that share its values, the words in them and
// its band of price, the rarer the better. Safe to call from several threads.
class ContentNeighbours {
 public:
  // For items that share the same terms with the trained ones.
  using Cache = absl::flat_hash_map<std::vector<uint64_t>, std::shared_ptr<const Ranking>>;

  // `popularity` has a value for each trained item.
  ContentNeighbours(std::span<const std::shared_ptr<const AttributeColumn>> columns,
                    std::span<const float> popularity);

  // Best first, scored by the logarithm of similarity times popularity. None if nothing is
  // shared.
  std::shared_ptr<const Ranking> Of(const Attributes& attributes, Cache& cache) const;

 private:
  std::vector<float> log_popularity_;

  // For each term, its rarity and the most popular of the items that have it.
  absl::flat_hash_map<uint64_t, uint32_t> places_;
  std::vector<float> rarities_;
  Rows<ItemIndex> holders_;
};

}  // namespace spare
