#include "catalog/content_neighbours.h"

#include <algorithm>
#include <cmath>

#include "absl/container/flat_hash_map.h"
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

constexpr float kLeastShare = 0.5F;     // Of what the most alike item has in common.
constexpr float kLeastWeight = 0.001F;  // The same, for a term to be worth adding.
constexpr float kSharpness = 12;        // The log-odds of sharing all of that against none.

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
  std::vector<std::pair<uint32_t, float>> terms;
  for (const auto& [name, text] : attributes) {
    for (const Term& term : TermsOf(name, text)) {
      const auto found = places_.find(term.hash);
      if (found == places_.end()) continue;
      terms.emplace_back(found->second, term.weight * rarities_[found->second]);
      key.push_back(2 * uint64_t{found->second} + (term.weight == 1 ? 1 : 0));
    }
  }
  std::shared_ptr<const Ranking>& cached = cache[key];
  if (cached != nullptr) return cached;

  thread_local std::vector<float> sums;  // All zero between calls.
  thread_local Ranking found;
  sums.resize(std::max(sums.size(), log_popularity_.size()));
  found.resize(terms.size() * kHoldersOfTerm);
  std::ranges::sort(terms, {},
                    [](const auto& term) { return std::pair(-term.second, term.first); });
  float left = 0;
  for (const auto [place, weight] : terms) left += weight;
  float most = 0;
  size_t count = 0;
  for (const auto [place, weight] : terms) {
    if (weight < kLeastWeight * most) break;
    // An item that has none of the rarer terms can no longer reach the least share.
    const bool is_closed = left < kLeastShare * most;
    left -= weight;
    for (const ItemIndex item : holders_[place]) {
      const bool is_first = sums[item] == 0;
      found[count].item = item;
      count += static_cast<size_t>(is_first && !is_closed);
      most = std::max(most, sums[item] += weight * static_cast<float>(!is_first || !is_closed));
    }
  }
  size_t kept = 0;
  for (size_t i = 0; i < count; ++i) {
    const ItemIndex item = found[i].item;
    const float sum = std::exchange(sums[item], 0);
    found[kept] = {item, kSharpness * (sum / most - 1) + log_popularity_[item]};
    kept += static_cast<size_t>(sum >= kLeastShare * most);
  }
  found.resize(kept);
  kernels::SortBest(kNeighbours, found);
  return cached = std::make_shared<Ranking>(found);
}

}  // namespace spare
