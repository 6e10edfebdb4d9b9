#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "core/item.h"

namespace spare {

// A set of items, as a bit for each.
class ItemSet {
 public:
  static constexpr size_t kWordItems = 64;

  void Add(ItemIndex item) {
    if (item / kWordItems >= words_.size()) words_.resize(item / kWordItems + 1);
    count_ += Contains(item) ? 0 : 1;
    words_[item / kWordItems] |= Bit(item);
  }

  void Remove(ItemIndex item) {
    if (!Contains(item)) return;
    words_[item / kWordItems] ^= Bit(item);
    --count_;
  }

  bool Contains(ItemIndex item) const { return (word(item / kWordItems) & Bit(item)) != 0; }

  void Intersect(const ItemSet& other) {
    words_.resize(std::min(words_.size(), other.words_.size()));
    for (size_t i = 0; i < words_.size(); ++i) words_[i] &= other.words_[i];
    Recount();
  }

  void Unite(const ItemSet& other) {
    if (other.count_ == 0) return;
    words_.resize(std::max(words_.size(), other.words_.size()));
    for (size_t i = 0; i < other.words_.size(); ++i) words_[i] |= other.words_[i];
    Recount();
  }

  void Subtract(const ItemSet& other) {
    for (size_t i = 0; i < words_.size(); ++i) words_[i] &= ~other.word(i);
    Recount();
  }

  size_t count() const { return count_; }

  // Ascending, from `first`, which is a multiple of kWordItems, to below `end`; at most `limit`.
  std::vector<ItemIndex> items(size_t first = 0, size_t end = SIZE_MAX,
                               size_t limit = SIZE_MAX) const {
    std::vector<ItemIndex> found;
    for (size_t i = first / kWordItems; i < words_.size(); ++i) {
      if (i * kWordItems >= end) break;
      for (uint64_t bits = words_[i]; bits != 0; bits &= bits - 1) {
        const size_t item = i * kWordItems + std::countr_zero(bits);
        if (item >= end || found.size() == limit) return found;
        found.push_back(static_cast<ItemIndex>(item));
      }
    }
    return found;
  }

  // The bits from item `first` on, which is a multiple of kWordItems. All past them are zero.
  std::span<const uint64_t> words(size_t first = 0) const {
    return std::span(words_).subspan(std::min(first / kWordItems, words_.size()));
  }

 private:
  static uint64_t Bit(ItemIndex item) { return uint64_t{1} << item % kWordItems; }
  uint64_t word(size_t i) const { return i < words_.size() ? words_[i] : 0; }

  void Recount() {
    count_ = 0;
    for (const uint64_t bits : words_) count_ += bits == 0 ? 0 : std::popcount(bits);
  }

  std::vector<uint64_t> words_;
  size_t count_ = 0;
};

}  // namespace spare
