#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/catalog.h"
#include "data/formats/columns.h"
#include "data/logs/event.h"

namespace spare {

// Gathers items' attributes from a log's rows. Single rows say "damaged" or 0, so an item gets its
// commonest text and its usual recent price.
class LogAttributes {
 public:
  static constexpr size_t kPrice = kAttributeRoles.size() - 1;

  // `role` is a place in kAttributeRoles, below kPrice.
  void AddText(size_t role, ItemIndex item, std::string_view text);

  // Returns what to keep with the event.
  int32_t NumberPrice(std::string_view text);

  // 0 for Event::kNoPrice.
  float PriceOf(int32_t number) const { return number < 0 ? 0 : amounts_[number]; }

  // Gives the texts of one item to another that has none.
  void Move(ItemIndex from, ItemIndex to);

  // Adds the attributes that any item has.
  void AddTo(const Events& events, Catalog& catalog) const;

 private:
  // Most rows repeat an item's first text, so only the others go into a table.
  struct Texts {
    std::vector<std::pair<std::string, size_t>> first;
    absl::flat_hash_map<std::pair<ItemIndex, std::string>, size_t> others;
  };

  std::array<Texts, kPrice> texts_;
  absl::flat_hash_map<std::string, int32_t> price_numbers_;
  std::vector<std::string> prices_;
  std::vector<float> amounts_;  // Of each of those.
};

}  // namespace spare
