#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/item.h"
#include "core/item_set.h"

namespace spare {

// One attribute of all items, indexed by value. It is kept in pages, and a copy shares those that
// it does not change, so an update costs little however large the catalogue is.
class AttributeColumn {
 public:
  using Changes = std::vector<std::pair<ItemIndex, std::string_view>>;

  explicit AttributeColumn(std::string name, bool is_indexed = true);

  // Each item may appear once. The texts may be this column's own.
  void Set(Changes changes);

  const std::string& name() const { return name_; }
  bool has_values() const { return values_ > 0; }
  bool has_numbers() const { return numbers_ > 0; }

  // No item's text is longer, in bytes.
  size_t longest() const { return longest_; }

  // Empty if the item lacks the attribute.
  std::string_view Text(ItemIndex item) const;

  // The same for all ways to write one value, such as "15" and "15.00 USD", or "A>B" and "A > B".
  uint64_t KeyOf(std::string_view value) const;

  // This and the next two leave out the items in `like_parent`, for which the parent stands.
  ItemSet WithKeys(std::vector<uint64_t> wanted) const;

  // A category path also matches those below it.
  ItemSet WithAnyOf(std::span<const std::string_view> values) const;

  // Of numbers, and of dates as Unix seconds.
  ItemSet Between(double min, double max) const;

  // These are for its owner to keep.
  ItemSet inherited;    // The variants that have no text of their own, and take their parent's.
  ItemSet like_parent;  // Those with the same text as their parent. Set each after changing this.
  ItemSet mixed;        // The products that have other variants too, with all their variants.

 private:
  struct Page;

  // Returns the key of `value`, and gives `ancestor` that of each path above it.
  uint64_t KeyOf(std::string_view value, absl::FunctionRef<void(uint64_t)> ancestor) const;

  std::string name_;
  bool is_indexed_;
  bool is_category_;
  std::vector<std::shared_ptr<const Page>> pages_;  // Null where no item has the attribute.
  size_t indexed_pages_ = 0;                        // No later page has a key.
  size_t values_ = 0;
  size_t numbers_ = 0;
  size_t longest_ = 0;
};

}  // namespace spare
