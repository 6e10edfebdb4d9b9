#include "models/training/layers/side_information.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "catalog/content.h"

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

SideInformation SideInformation::OfContent(const Catalog& catalog) {
  constexpr size_t kTermsOfItem = 24;
  const AttributesOfItem attributes_of = AttributesIn(catalog);
  const ContentReader reader(catalog.size(), attributes_of);
  struct Holders {
    uint32_t count = 0;
    int32_t pair = -1;
  };
  absl::flat_hash_map<uint64_t, Holders> holders;
  Content content;
  for (ItemIndex item = 0; item < catalog.size(); ++item) {
    reader.Read(attributes_of(item), content);
    for (const Content::Term& term : content.terms) ++holders[term.hash].count;
  }
  SideInformation side{Catalog()};
  Ranking terms;
  std::vector<Term> row;
  for (ItemIndex item = 0; item < catalog.size(); ++item) {
    reader.Read(attributes_of(item), content);
    terms.clear();
    for (const Content::Term& term : content.terms) {
      auto& [count, pair] = holders[term.hash];
      if (count < 2 || count == catalog.size()) continue;
      if (pair < 0) pair = static_cast<int32_t>(side.pairs++);
      const float rarity = std::log(static_cast<float>(catalog.size()) / static_cast<float>(count));
      terms.push_back({pair, term.weight * rarity});
    }
    KeepBest(kTermsOfItem, terms);
    // Unrelated vectors add up to the root of their number, so each item's sum is about as long.
    float sum = 0;
    for (const ScoredItem& term : terms) sum += term.score;
    sum /= std::sqrt(static_cast<float>(terms.size()));
    row.clear();
    for (const auto [pair, weight] : terms) row.push_back({pair, weight / sum});
    side.matrix.Add(row);
  }
  return side;
}

}  // namespace spare
