#include "catalog/content_neighbours.h"

#include <algorithm>
#include <cmath>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/hash/hash.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "search/kernels.h"

namespace spare {
namespace {

// These bound the work for one item.
constexpr size_t kTermsOfAttribute = 24;
constexpr size_t kHoldersOfTerm = 512;
constexpr size_t kNeighbours = 64;

constexpr float kSharpness = 12;  // The log-odds of being the most alike against sharing nothing.
constexpr float kUnits = 1024;    // Weights are added up as whole numbers of these.

struct Term {
  uint64_t hash;
  float weight;
};

using Terms = absl::InlinedVector<Term, kTermsOfAttribute>;

Terms TermsOf(std::string_view attribute, std::string_view text) {
  const std::string name = absl::AsciiStrToLower(attribute);
  const std::string lower = absl::AsciiStrToLower(text);
  Terms terms;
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
      if (is_number) continue;
      for (const std::string_view word :
           absl::StrSplit(value, absl::ByAnyChar(" ,;/>"), absl::SkipEmpty()))
        add(word, 0.5F);
    }
  }
  return terms;
}

}  // namespace

ContentNeighbours::ContentNeighbours(
    std::span<const std::shared_ptr<const AttributeColumn>> columns,
    std::span<const float> popularity) {
  Ranking by_popularity;
  for (ItemIndex item = 0; item < popularity.size(); ++item) {
    log_popularity_.push_back(LogOdds(popularity[item]));
    by_popularity.push_back({item, popularity[item]});
  }
  std::ranges::sort(by_popularity, BestFirst());
  std::vector<size_t> counts;
  std::vector<std::pair<uint32_t, ItemIndex>> kept;
  for (const auto& column : columns) {
    for (const ScoredItem& scored : by_popularity) {
      for (const Term& term : TermsOf(column->name(), column->Text(scored.item))) {
        const uint32_t place = places_.try_emplace(term.hash, counts.size()).first->second;
        counts.resize(places_.size());
        if (++counts[place] <= kHoldersOfTerm) kept.emplace_back(place, scored.item);
      }
    }
  }
  for (const size_t count : counts)
    rarities_.push_back(
        std::log(static_cast<float>(popularity.size() + 2) / static_cast<float>(count + 1)));
  holders_ = GroupIntoRows<ItemIndex>(counts.size(), [&](const auto& emit) {
    for (const auto& [place, item] : kept) emit(place, item);
  });
}

std::shared_ptr<const Ranking> ContentNeighbours::Of(const Attributes& attributes,
                                                     Cache& cache) const {
  std::vector<uint64_t> key;
  key.reserve(kTermsOfAttribute);
  absl::InlinedVector<std::pair<uint32_t, uint32_t>, kTermsOfAttribute> terms;  // Weight and place.
  for (const auto& [name, text] : attributes) {
    for (const Term& term : TermsOf(name, text)) {
      const auto found = places_.find(term.hash);
      if (found == places_.end()) continue;
      const auto weight = static_cast<uint32_t>(kUnits * term.weight * rarities_[found->second]);
      terms.emplace_back(std::max(weight, 1U), found->second);
      key.push_back(2 * uint64_t{found->second} + (term.weight == 1 ? 1 : 0));
    }
  }
  std::shared_ptr<const Ranking>& cached = cache[std::move(key)];
  if (cached != nullptr) return cached;

  std::ranges::sort(terms, std::greater());
  uint32_t left = 0;
  for (const auto [weight, place] : terms) left += weight;

  thread_local std::vector<uint32_t> all_sums;  // All zero between calls.
  thread_local std::vector<ItemIndex> all_seen;
  all_sums.resize(std::max(all_sums.size(), log_popularity_.size()));
  all_seen.resize(all_sums.size() + 1);
  const std::span sums = all_sums;
  const std::span seen = all_seen;
  size_t count = 0;
  uint32_t most = 0;
  for (const auto [weight, place] : terms) {
    if (kUnits * static_cast<float>(weight) < static_cast<float>(most))
      break;  // Too common to matter.
    if (2 * left >= most) {
      for (const ItemIndex item : holders_[place]) {
        seen[count] = item;
        count += static_cast<size_t>(sums[item] == 0);
        most = std::max(most, sums[item] += weight);
      }
    } else {  // An item that has none of the rarer terms can no longer qualify.
      for (const ItemIndex item : holders_[place])
        most = std::max(most, sums[item] += sums[item] == 0 ? 0 : weight);
    }
    left -= weight;
  }
  // An item qualifies if it has at least half of what the most alike one has in common.
  thread_local Ranking found;
  found.clear();
  for (const ItemIndex item : seen.first(count)) {
    const uint32_t sum = std::exchange(sums[item], 0);
    if (2 * sum < most) continue;
    const float share = static_cast<float>(sum) / static_cast<float>(most);
    found.push_back({item, kSharpness * (share - 1) + log_popularity_[item]});
  }
  kernels::SortBest(kNeighbours, found);
  return cached = std::make_shared<Ranking>(found);
}

}  // namespace spare
