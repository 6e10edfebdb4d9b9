#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "core/item.h"
#include "core/item_set.h"

namespace spare {

// Says which items a reply may hold. By default, all. A copy shares its sets.
class ItemMask {
 public:
  // Replaces any earlier restriction.
  void Restrict(std::shared_ptr<const ItemSet> items) { only_ = std::move(items); }

  void Exclude(std::span<const ItemIndex> items) {
    if (std::ranges::all_of(items, [&](ItemIndex item) { return IsExcluded(item); })) return;
    std::vector<ItemIndex> all(excluded().begin(), excluded().end());
    all.insert(all.end(), items.begin(), items.end());
    std::ranges::sort(all);
    all.erase(std::ranges::unique(all).begin(), all.end());
    excluded_ = std::make_shared<std::vector<ItemIndex>>(std::move(all));
  }

  bool Allows(ItemIndex item) const {
    return (only_ == nullptr || only_->Contains(item)) && !IsExcluded(item);
  }

  // Null if there is no restriction.
  const ItemSet* only() const { return only_.get(); }

  // Those from `first` to below `end`.
  std::span<const ItemIndex> excluded(size_t first, size_t end) const {
    return {std::ranges::lower_bound(excluded(), static_cast<ItemIndex>(first)),
            std::ranges::lower_bound(excluded(), static_cast<ItemIndex>(end))};
  }

 private:
  std::span<const ItemIndex> excluded() const {
    return excluded_ == nullptr ? std::span<const ItemIndex>() : *excluded_;
  }
  bool IsExcluded(ItemIndex item) const { return std::ranges::binary_search(excluded(), item); }

  std::shared_ptr<const ItemSet> only_;
  std::shared_ptr<const std::vector<ItemIndex>> excluded_;  // Ascending and distinct.
};

// Raises the scores of some items. Scores are logarithms, so this multiplies their odds.
struct Boost {
  std::shared_ptr<const ItemSet> items;
  float amount;
};

inline float Boosted(ScoredItem scored, std::span<const Boost> boosts) {
  for (const Boost& boost : boosts) {
    if (boost.items->Contains(scored.item)) scored.score += boost.amount;
  }
  return scored.score;
}

}  // namespace spare
