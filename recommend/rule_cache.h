#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "core/item_mask.h"
#include "recommend/variant_choice.h"

namespace spare {

// What a request's conditions, excluded variants and boosts come to in one inventory.
struct RuleSets {
  VariantChoice choice;

  // These two are of representatives.
  std::shared_ptr<const ItemSet> allowed;
  std::vector<Boost> boosts;
};

// Remembers recent rules' sets. Working them out takes time in step with the catalogue, and a
// shop's pages ask with the same rules again and again. Safe to call from several threads.
class RuleCache {
 public:
  // Null if there are none.
  std::shared_ptr<const RuleSets> Find(const std::string& key) const {
    const std::scoped_lock lock(mutex_);
    if (slots_.empty()) return nullptr;
    const auto& [known, sets] = slots_[SlotOf(key)];
    return known == key ? sets : nullptr;
  }

  // They may replace any others. The more `items` the inventory has, the fewer are kept.
  void Add(std::string key, std::shared_ptr<const RuleSets> sets, size_t items) {
    constexpr size_t kBitsOfOneSetEach = size_t{1} << 26;
    const std::scoped_lock lock(mutex_);
    if (slots_.empty()) slots_.resize(std::clamp<size_t>(kBitsOfOneSetEach / (items + 1), 4, 256));
    const size_t slot = SlotOf(key);
    slots_[slot] = {std::move(key), std::move(sets)};
  }

 private:
  size_t SlotOf(const std::string& key) const {
    return std::hash<std::string>()(key) % slots_.size();
  }

  mutable std::mutex mutex_;
  std::vector<std::pair<std::string, std::shared_ptr<const RuleSets>>> slots_;
};

}  // namespace spare
