#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "catalog/variants.h"
#include "core/item_mask.h"

namespace spare {

// A request's rules are about items, but a model scores one representative for each product. This
// chooses the item that each product shows, and so carries the rules over to the representatives.
class VariantChoice {
 public:
  // `variants` must outlive it.
  VariantChoice(const Variants& variants, std::shared_ptr<const ItemSet> allowed,
                std::vector<Boost> boosts)
      : variants_(&variants), allowed_(std::move(allowed)), boosts_(std::move(boosts)) {}

  const Variants& variants() const { return *variants_; }
  const std::vector<Boost>& boosts() const { return boosts_; }

  // The allowed variant with the highest boost, and of equals the first. An item without variants
  // shows itself.
  ItemIndex Shown(ItemIndex representative) const;

  // The representatives of the products whose shown item is among `items`.
  std::shared_ptr<const ItemSet> Showing(std::shared_ptr<const ItemSet> items);

 private:
  const Variants* variants_;
  std::shared_ptr<const ItemSet> allowed_;
  std::vector<Boost> boosts_;
  std::optional<ItemSet> shown_;  // The variants that are, once that has been needed.
};

}  // namespace spare
