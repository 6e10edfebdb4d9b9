#include "recommend/variant_choice.h"

#include <algorithm>
#include <cmath>

namespace spare {

void VariantChoice::Require(Match match) {
  const auto same = std::ranges::find_if(conditions_, [&](const Match& other) {
    return variants().empty() || other.column == match.column;
  });
  same == conditions_.end() ? conditions_.push_back(std::move(match))
                            : same->items.Intersect(match.items);
}

bool VariantChoice::Passes(ItemIndex item, const Match& match) const {
  return match.items.Contains(match.column->like_parent.Contains(item) ? variants().ParentOf(item)
                                                                       : item);
}

bool VariantChoice::Allows(ItemIndex variant) const {
  return inventory_->recommendable()->Contains(variant) && !excluded_.Contains(variant) &&
         std::ranges::all_of(conditions_, [&](const Match& each) { return Passes(variant, each); });
}

float VariantChoice::Boosted(ScoredItem scored) const {
  for (const auto& [match, amount] : boosts_) {
    if (Passes(scored.item, match)) scored.score += amount;
  }
  return scored.score;
}

ItemIndex VariantChoice::Shown(ItemIndex representative) const {
  ScoredItem best = {representative, -INFINITY};
  for (const ItemIndex variant : variants().Of(variants().ProductOf(representative))) {
    if (!Allows(variant)) continue;
    if (boosts_.empty()) return variant;
    if (const float boost = Boosted({variant, 0}); boost > best.score) best = {variant, boost};
  }
  return best.item;
}

template <typename Decides>
std::shared_ptr<const ItemSet> VariantChoice::Passing(std::span<const Match> matches,
                                                      ItemSet doubtful,
                                                      const Decides& decides) const {
  const auto passing = std::make_shared<ItemSet>(*inventory_->representatives());
  for (const Match& match : matches) {
    passing->Intersect(match.items);
    doubtful.Unite(match.column->mixed);
  }
  doubtful.Unite(variants().of_new_parents());
  if (doubtful.count() == 0) return passing;
  passing->Subtract(doubtful);
  doubtful.Intersect(variants().variants());
  doubtful.Intersect(*inventory_->recommendable());
  for (const Match& match : matches) {
    ItemSet possible = match.items;
    possible.Unite(match.column->like_parent);
    doubtful.Intersect(possible);
  }
  for (const ItemIndex variant : doubtful.items()) {
    const ItemIndex representative = variants().Representative(variant);
    if (!passing->Contains(representative) && decides(variant)) passing->Add(representative);
  }
  return passing;
}

std::shared_ptr<const ItemSet> VariantChoice::Allowed() const {
  if (conditions_.empty() && excluded_.count() == 0) return inventory_->representatives();
  ItemSet doubtful;
  for (const ItemIndex excluded : excluded_.items()) {
    doubtful.Add(variants().ParentOf(excluded));
    for (const ItemIndex variant : variants().Of(variants().ParentOf(excluded)))
      doubtful.Add(variant);
  }
  return Passing(conditions_, std::move(doubtful),
                 [&](ItemIndex variant) { return Allows(variant); });
}

std::shared_ptr<const ItemSet> VariantChoice::Showing(const Match& match) const {
  return Passing({&match, 1}, {}, [&](ItemIndex variant) {
    return Passes(variant, match) && Shown(variant) == variant;
  });
}

}  // namespace spare
