#include "catalog/content_neighbours.h"

#include <algorithm>
#include <cmath>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "search/kernels.h"

namespace spare {
namespace {

// These bound the work for one item.

constexpr size_t kHoldersOfTerm = 512;
constexpr size_t kNeighbours = 64;

constexpr float kSharpness = 12;  // The log-odds of being the most alike against sharing nothing.
constexpr float kUnits = 1024;    // Weights are added up as whole numbers of these.

}  // namespace

ContentNeighbours::ContentNeighbours(const AttributesOfItem& attributes_of,
                                     std::span<const float> popularity)
    : reader_(popularity.size(), attributes_of) {
  Ranking by_popularity;
  for (ItemIndex item = 0; item < popularity.size(); ++item) {
    log_popularity_.push_back(LogOdds(popularity[item]));
    by_popularity.push_back({item, popularity[item]});
  }
  std::ranges::sort(by_popularity, BestFirst());
  std::vector<size_t> counts;
  std::vector<std::pair<uint32_t, ItemIndex>> kept;
  Content content;
  for (const ScoredItem& scored : by_popularity) {
    reader_.Read(attributes_of(scored.item), content);
    for (const Content::Term& term : content.terms) {
      const uint32_t place = places_.try_emplace(term.hash, counts.size()).first->second;
      counts.resize(places_.size());
      if (++counts[place] <= kHoldersOfTerm) kept.emplace_back(place, scored.item);
    }
  }
  for (const size_t count : counts)
    rarities_.push_back(
        std::log(static_cast<float>(popularity.size() + 2) / static_cast<float>(count + 1)));
  holders_ = GroupIntoRows<ItemIndex>(counts.size(), [&](const auto& emit) {
    for (const auto& [place, item] : kept) emit(place, item);
  });
}

std::shared_ptr<const Ranking> ContentNeighbours::Of(const Attributes& attributes, Cache& cache,
                                                     ItemIndex own) const {
  thread_local Content content;
  reader_.Read(attributes, content);
  std::vector<uint64_t> key;
  key.reserve(content.terms.size());
  absl::InlinedVector<std::pair<uint32_t, uint32_t>, 32> terms;  // Weight and place.
  for (const Content::Term& term : content.terms) {
    const auto found = places_.find(term.hash);
    if (found == places_.end() || (own >= 0 && holders_[found->second].size() == 1)) continue;
    const auto weight = static_cast<uint32_t>(kUnits * term.weight * rarities_[found->second]);
    terms.emplace_back(std::max(weight, 1U), found->second);
    key.push_back(2 * uint64_t{found->second} + (term.weight == 1 ? 1 : 0));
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
        sums[item] += weight;
        most = std::max(most, item == own ? 0 : sums[item]);
      }
    } else {  // An item that has none of the rarer terms can no longer qualify.
      for (const ItemIndex item : holders_[place]) {
        sums[item] += sums[item] == 0 ? 0 : weight;
        most = std::max(most, item == own ? 0 : sums[item]);
      }
    }
    left -= weight;
  }
  // An item qualifies if it has at least half of what the most alike one has in common.
  thread_local Ranking found;
  found.clear();
  for (const ItemIndex item : seen.first(count)) {
    const uint32_t sum = std::exchange(sums[item], 0);
    if (2 * sum < most) continue;
    const float share = static_cast<float>(std::min(sum, most)) / static_cast<float>(most);
    found.push_back({item, kSharpness * (share - 1) + log_popularity_[item]});
  }
  kernels::SortBest(kNeighbours, found);
  return cached = std::make_shared<Ranking>(found);
}

}  // namespace spare
