#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "core/item.h"

namespace spare {

// Says which items a reply may hold. By default, all.
class ItemMask {
 public:
  void Exclude(std::span<const ItemIndex> items) {
    excluded_.insert(excluded_.end(), items.begin(), items.end());
    std::ranges::sort(excluded_);
    excluded_.erase(std::ranges::unique(excluded_).begin(), excluded_.end());
  }

  bool Allows(ItemIndex item) const { return !std::ranges::binary_search(excluded_, item); }

  // Ascending and distinct.
  std::span<const ItemIndex> excluded() const { return excluded_; }

 private:
  std::vector<ItemIndex> excluded_;
};

}  // namespace spare
