#include "recommend/variant_choice.h"

#include <cmath>

namespace spare {

ItemIndex VariantChoice::Shown(ItemIndex representative) const {
  ScoredItem best = {representative, -INFINITY};
  for (const ItemIndex variant : variants_->Of(variants_->ProductOf(representative))) {
    if (!allowed_->Contains(variant)) continue;
    if (boosts_.empty()) return variant;
    if (const float boost = Boosted({variant, 0}, boosts_); boost > best.score)
      best = {variant, boost};
  }
  return best.item;
}

std::shared_ptr<const ItemSet> VariantChoice::Showing(std::shared_ptr<const ItemSet> items) {
  if (variants_->empty()) return items;
  ItemSet candidates = variants_->variants();
  if (items != allowed_ && !shown_) {
    ItemSet shown;
    for (const ItemIndex representative : Showing(allowed_)->items()) {
      if (variants_->grouped().Contains(representative)) shown.Add(Shown(representative));
    }
    shown_ = std::move(shown);
  }
  if (items != allowed_ && shown_) candidates.Intersect(*shown_);
  candidates.Intersect(*items);
  auto showing = std::make_shared<ItemSet>(*items);
  showing->Subtract(variants_->grouped());
  for (const ItemIndex variant : candidates.items())
    showing->Add(variants_->Representative(variant));
  return showing;
}

}  // namespace spare
