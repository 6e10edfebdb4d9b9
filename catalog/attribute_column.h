#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/item.h"
#include "core/item_set.h"

namespace spare {

// One attribute of all items, indexed by value. It is kept in pages, and a copy shares those that
// it does not change, so an update costs little however large the catalogue is.
class AttributeColumn {
 public:
  using Changes = std::vector<std::pair<ItemIndex, std::string_view>>;

  explicit AttributeColumn(std::string name) : name_(std::move(name)) {}

  // Each item may appear once.
  void Set(Changes changes);

  const std::string& name() const { return name_; }
  bool has_values() const { return values_ > 0; }
  bool has_numbers() const { return numbers_ > 0; }

  // No item's text is longer, in bytes.
  size_t longest() const { return longest_; }

  // Empty if the item lacks the attribute.
  std::string_view Text(ItemIndex item) const;

  ItemSet WithAnyOf(std::span<const std::string_view> values) const;
  ItemSet Between(double min, double max) const;

 private:
  struct Page;

  std::string name_;
  std::vector<std::shared_ptr<const Page>> pages_;  // Null where no item has the attribute.
  size_t values_ = 0;
  size_t numbers_ = 0;
  size_t longest_ = 0;
};

}  // namespace spare
