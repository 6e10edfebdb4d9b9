#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "models/model.h"

namespace spare {

// Treats some items as new products while the ranker trains, so that it learns how far to trust a
// product with no history. Those are the items that the first stage has not met, and a few that it
// has.
class ColdStartSimulation {
 public:
  // The share of the first stage's items that are treated as new.
  static constexpr float kShare = 0.04F;

  // The first stage learned `vectors` from `older`, and later examples have `items` items. The
  // catalogue and the vectors must outlive this.
  ColdStartSimulation(const Catalog& catalog, const History& older, size_t items,
                      const ItemVectors& vectors);
  ColdStartSimulation(const ColdStartSimulation&) = delete;

  // The index that an item has in the simulation. Nothing for a new one that is like no other.
  std::optional<ItemIndex> IndexOf(ItemIndex item) const {
    return indexes_[item] < 0 ? std::nullopt : std::optional(indexes_[item]);
  }

  // Gives a query the new items, and hides their trained selves.
  void Apply(Query& query) const;

 private:
  std::vector<ItemIndex> indexes_;
  std::vector<ItemIndex> originals_;  // Of the new items, in order.
  std::shared_ptr<ItemSet> allowed_ = std::make_shared<ItemSet>();
  NewItems new_items_;
  AttributesOfItem attributes_of_;
};

}  // namespace spare
