#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "catalog/content.h"
#include "core/rows.h"

namespace spare {

// Finds the trained items most like another: those that share its terms, the rarer the better. Safe
// to call from several threads.
class ContentNeighbours {
 public:
  // For items that share the same terms with the trained ones.
  using Cache = absl::flat_hash_map<std::vector<uint64_t>, std::shared_ptr<const Ranking>>;

  // `popularity` has a value for each trained item.
  ContentNeighbours(const AttributesOfItem& attributes_of, std::span<const float> popularity);

  // Best first, scored by the logarithm of similarity times popularity. None if nothing is
  // shared. If the attributes are those of a trained item, that is `own`. It may be in the list,
  // but the others are not measured against it.
  std::shared_ptr<const Ranking> Of(const Attributes& attributes, Cache& cache,
                                    ItemIndex own = -1) const;

 private:
  ContentReader reader_;
  std::vector<float> log_popularity_;

  // For each term, its rarity and the most popular of the items that have it.
  absl::flat_hash_map<uint64_t, uint32_t> places_;
  std::vector<float> rarities_;
  Rows<ItemIndex> holders_;
};

}  // namespace spare
