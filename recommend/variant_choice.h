#pragma once

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "catalog/inventory.h"

namespace spare {

// The items that pass a condition. A variant that is like its parent passes if the parent is here.
struct Match {
  const AttributeColumn* column;
  ItemSet items;
};

// A request's rules are about items, but a model scores one representative for each product. This
// chooses the item that each product shows, and so carries the rules over to the representatives.
// It looks at single variants only in the products whose variants differ under a rule.
class VariantChoice {
 public:
  // `inventory` must outlive it.
  explicit VariantChoice(const Inventory& inventory) : inventory_(&inventory) {}

  void Require(Match match);
  void ExcludeVariant(ItemIndex variant) { excluded_.Add(variant); }
  void AddBoost(Match match, float amount) { boosts_.emplace_back(std::move(match), amount); }

  const Variants& variants() const { return inventory_->variants(); }
  const std::vector<std::pair<Match, float>>& boosts() const { return boosts_; }
  float Boosted(ScoredItem scored) const;

  bool Allows(ItemIndex variant) const;

  // The allowed variant with the highest boost, and of equals the first. An item without variants
  // shows itself.
  ItemIndex Shown(ItemIndex representative) const;

  // The representatives of the products that have an allowed item.
  std::shared_ptr<const ItemSet> Allowed() const;

  // Those of the products whose shown item passes.
  std::shared_ptr<const ItemSet> Showing(const Match& match) const;

 private:
  bool Passes(ItemIndex item, const Match& match) const;

  // The representatives of the products with an item that passes all of `matches`. If a parent
  // cannot speak for its variants, or is `doubtful`, that must be a variant that `counts`.
  template <typename Counts>
  std::shared_ptr<const ItemSet> Passing(std::span<const Match> matches, ItemSet doubtful,
                                         const Counts& counts) const;

  const Inventory* inventory_;
  std::vector<Match> conditions_;
  ItemSet excluded_;
  std::vector<std::pair<Match, float>> boosts_;
};

}  // namespace spare
