#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "core/item.h"

namespace spare {

// A set of items that is quick both to test and to list.
class ItemSet {
 public:
  void Add(ItemIndex item) {
    if (Contains(item)) return;
    is_in_.resize(std::max<size_t>(is_in_.size(), item + 1));
    is_in_[item] = true;
    items_.push_back(item);
  }

  bool Contains(ItemIndex item) const { return item < is_in_.size() && is_in_[item]; }
  std::span<const ItemIndex> items() const { return items_; }

 private:
  std::vector<bool> is_in_;
  std::vector<ItemIndex> items_;
};

// Says which items a reply may hold. By default, all.
class ItemMask {
 public:
  // `items` are shared by many masks, and must outlive them.
  void Hide(const ItemSet& items) { hidden_ = &items; }

  void Exclude(std::span<const ItemIndex> items) {
    excluded_.insert(excluded_.end(), items.begin(), items.end());
    std::ranges::sort(excluded_);
    excluded_.erase(std::ranges::unique(excluded_).begin(), excluded_.end());
  }

  bool Allows(ItemIndex item) const {
    return !(hidden_ != nullptr && hidden_->Contains(item)) &&
           !std::ranges::binary_search(excluded_, item);
  }

  // An item may be visited twice.
  template <typename Visit>
  void ForEachDenied(const Visit& visit) const {
    std::ranges::for_each(excluded_, visit);
    if (hidden_ != nullptr) std::ranges::for_each(hidden_->items(), visit);
  }

 private:
  const ItemSet* hidden_ = nullptr;
  std::vector<ItemIndex> excluded_;  // Ascending and distinct.
};

}  // namespace spare
