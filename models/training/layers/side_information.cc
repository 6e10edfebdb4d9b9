#include "models/training/layers/side_information.h"

#include <algorithm>
#include <vector>

#include "absl/container/flat_hash_map.h"

namespace spare {

SideInformation::SideInformation(const Catalog& catalog) {
  struct Holders {
    ItemIndex first;
    int32_t pair = -1;  // Numbered when a second item has it.
  };
  std::vector<std::vector<int32_t>> held(catalog.size());
  for (const Catalog::Attribute& attribute : catalog.attributes()) {
    absl::flat_hash_map<std::string_view, Holders> by_value;
    for (ItemIndex item = 0; item < catalog.size(); ++item) {
      for (const std::string_view value : SplitValues(attribute.values[item])) {
        Holders& holders = by_value.try_emplace(value, Holders{item}).first->second;
        if (holders.first == item) continue;
        if (holders.pair < 0) {
          holders.pair = static_cast<int32_t>(pairs++);
          held[holders.first].push_back(holders.pair);
        }
        held[item].push_back(holders.pair);
      }
    }
  }
  for (std::vector<int32_t>& own : held) {
    std::ranges::sort(own);
    own.erase(std::ranges::unique(own).begin(), own.end());
    std::vector<Term> row;
    row.reserve(own.size());
    for (const int32_t pair : own) row.push_back({pair, 1 / static_cast<float>(own.size())});
    matrix.Add(row);
  }
}

}  // namespace spare
