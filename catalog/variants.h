#pragma once

#include <span>
#include <vector>

#include "core/catalog_snapshot.h"
#include "core/item_set.h"
#include "core/rows.h"

namespace spare {

// Which items are variants of which. A product is a parent with its variants, or an item that is
// neither. Immutable.
class Variants {
 public:
  Variants() = default;

  // `parents` is by item, and may be shorter. An item that has variants is not itself one. Items
  // below `trained` are those that the model knows.
  Variants(std::vector<ItemIndex> parents, size_t trained)
      : parents_(std::move(parents)), trained_(trained) {
    for (const ItemIndex parent : parents_) {
      if (parent != kNoParent) named_.Add(parent);
    }
    for (ItemIndex item = 0; item < parents_.size(); ++item) {
      if (parents_[item] == kNoParent || named_.Contains(item)) continue;
      variants_.Add(item);
      grouped_.Add(item);
      grouped_.Add(parents_[item]);
      if (parents_[item] >= trained_) of_new_parents_.Add(item);
    }
    const std::vector<ItemIndex> all = variants_.items();
    members_ = GroupIntoRows<ItemIndex>(named_.words().size() * ItemSet::kWordItems,
                                        [&](const auto& emit) {
                                          for (const ItemIndex item : all)
                                            emit(parents_[item], item);
                                        });
  }

  bool empty() const { return variants_.count() == 0; }
  const std::vector<ItemIndex>& parents() const { return parents_; }  // As given.
  const ItemSet& variants() const { return variants_; }
  const ItemSet& grouped() const { return grouped_; }  // Those and their parents.

  // The variants whose parent is not their representative.
  const ItemSet& of_new_parents() const { return of_new_parents_; }

  bool IsNamed(ItemIndex item) const { return named_.Contains(item); }  // As a parent.

  ItemIndex ParentOf(ItemIndex item) const {
    return variants_.Contains(item) ? parents_[item] : kNoParent;
  }
  ItemIndex ProductOf(ItemIndex item) const {
    return variants_.Contains(item) ? parents_[item] : item;
  }

  // Ascending. None if `item` is no parent.
  std::span<const ItemIndex> Of(ItemIndex item) const {
    return item < members_.size() ? members_[item] : std::span<const ItemIndex>();
  }

  // The one item that the model scores for all of this item's product: the parent if that was
  // trained, and otherwise its first variant, which is a trained one if there is any.
  ItemIndex Representative(ItemIndex item) const {
    if (!grouped_.Contains(item)) return item;
    const ItemIndex product = ProductOf(item);
    return product < trained_ ? product : members_[product].front();
  }

 private:
  std::vector<ItemIndex> parents_;
  size_t trained_ = 0;
  ItemSet named_;
  ItemSet variants_;
  ItemSet grouped_;
  ItemSet of_new_parents_;
  Rows<ItemIndex> members_;
};

}  // namespace spare
