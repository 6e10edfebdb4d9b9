#include "catalog/content_neighbours.h"

#include <algorithm>
#include <cmath>

#include "absl/container/flat_hash_map.h"
#include "absl/hash/hash.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"

namespace spare {
namespace {

// These bound the work for one item.
constexpr size_t kTermsOfAttribute = 24;
constexpr size_t kHoldersOfTerm = 512;
constexpr size_t kNeighbours = 64;

constexpr float kLeastShare = 0.5F;  // Of what the most alike item has in common.
constexpr float kSharpness = 12;     // The log-odds of sharing all of that against none.

struct Term {
  uint64_t hash;
  float weight;
};

std::vector<Term> TermsOf(std::string_view attribute, std::string_view text) {
  const std::string name = absl::AsciiStrToLower(attribute);
  const std::string lower = absl::AsciiStrToLower(text);
  std::vector<Term> terms;
  const auto add = [&](const auto& part, float weight) {
    const uint64_t hash = absl::HashOf(name, part);
    if (terms.size() < kTermsOfAttribute && std::ranges::count(terms, hash, &Term::hash) == 0)
      terms.push_back({hash, weight});
  };
  for (const std::string_view value : SplitValues(lower)) {
    double number = 0;
    const bool is_number = absl::SimpleAtod(value, &number) && std::isfinite(number);
    if (is_number && name.ends_with("price")) {
      if (number > 0) add(std::lround(std::log(number) / std::log(1.5)), 0.5F);
    } else if (!is_number || number == std::floor(number)) {  // Fractions are equal only by chance.
      add(value, 1);
      for (const std::string_view word :
           absl::StrSplit(value, absl::ByAnyChar(" ,;/>"), absl::SkipEmpty()))
        add(word, 0.5F);
    }
  }
  return terms;
}

}  // namespace

ContentNeighbours::ContentNeighbours(const Catalog& catalog, std::span<const float> popularity)
    : popularity_(popularity) {
  for (const auto& [name, values] : catalog.attributes()) {
    for (ItemIndex item = 0; item < catalog.size(); ++item) {
      for (const Term& term : TermsOf(name, values[item])) holders_.push_back({term.hash, item});
    }
  }
  std::ranges::sort(holders_, [&](const Holder& a, const Holder& b) {
    if (a.term != b.term) return a.term < b.term;
    return BestFirst()({a.item, popularity[a.item]}, {b.item, popularity[b.item]});
  });
}

Ranking ContentNeighbours::Of(const Attributes& attributes) const {
  absl::flat_hash_map<ItemIndex, float> shared;
  float most = 0;
  for (const auto& [name, text] : attributes) {
    for (const Term& term : TermsOf(name, text)) {
      const std::span<const Holder> holders =
          std::ranges::equal_range(holders_, term.hash, {}, &Holder::term);
      const float rarity = std::log(static_cast<float>(popularity_.size() + 2) /
                                    static_cast<float>(holders.size() + 1));
      for (const Holder& holder : holders.first(std::min(holders.size(), kHoldersOfTerm)))
        most = std::max(most, shared[holder.item] += term.weight * rarity);
    }
  }
  Ranking neighbours;
  for (const auto [item, sum] : shared) {
    if (sum >= kLeastShare * most)
      neighbours.push_back({item, kSharpness * (sum / most - 1) + LogOdds(popularity_[item])});
  }
  KeepBest(kNeighbours, neighbours);
  neighbours.shrink_to_fit();
  return neighbours;
}

}  // namespace spare
