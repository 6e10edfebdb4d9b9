#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "core/item.h"
#include "core/item_set.h"

namespace spare {

// Says which items a reply may hold. By default, all.
class ItemMask {
 public:
  // Replaces any earlier restriction.
  void Restrict(std::shared_ptr<const ItemSet> items) { only_ = std::move(items); }

  void Exclude(std::span<const ItemIndex> items) {
    excluded_.insert(excluded_.end(), items.begin(), items.end());
    std::ranges::sort(excluded_);
    excluded_.erase(std::ranges::unique(excluded_).begin(), excluded_.end());
  }

  bool Allows(ItemIndex item) const {
    return (only_ == nullptr || only_->Contains(item)) &&
           !std::ranges::binary_search(excluded_, item);
  }

  // Null if there is no restriction.
  const ItemSet* only() const { return only_.get(); }

  // Those from `first` to below `end`.
  std::span<const ItemIndex> excluded(size_t first, size_t end) const {
    return {std::ranges::lower_bound(excluded_, static_cast<ItemIndex>(first)),
            std::ranges::lower_bound(excluded_, static_cast<ItemIndex>(end))};
  }

 private:
  std::shared_ptr<const ItemSet> only_;
  std::vector<ItemIndex> excluded_;  // Ascending and distinct.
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
