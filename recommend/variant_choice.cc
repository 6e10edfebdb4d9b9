#include "recommend/variant_choice.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace spare {
namespace {

uint64_t WordOf(const ItemSet& set, size_t word) {
  return word < set.words().size() ? set.words()[word] : 0;
}

}  // namespace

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

template <typename Counts>
std::shared_ptr<const ItemSet> VariantChoice::Passing(std::span<const Match> matches,
                                                      ItemSet doubtful,
                                                      const Counts& counts) const {
  const auto passing = std::make_shared<ItemSet>(*inventory_->representatives());
  for (const Match& match : matches) {
    passing->Intersect(match.items);
    doubtful.Unite(match.column->mixed);
  }
  doubtful.Unite(variants().of_new_parents());
  if (doubtful.count() == 0) return passing;
  passing->Subtract(doubtful);
  for (size_t w = 0; w < doubtful.words().size(); ++w) {
    uint64_t possible = doubtful.words()[w] & WordOf(variants().variants(), w) &
                        WordOf(*inventory_->recommendable(), w) & ~WordOf(excluded_, w);
    uint64_t unsure = 0;
    for (const Match& match : matches) {
      const uint64_t like_parent = WordOf(match.column->like_parent, w);
      possible &= WordOf(match.items, w) | like_parent;
      unsure |= like_parent;
    }
    for (; possible != 0; possible &= possible - 1) {
      const int bit = std::countr_zero(possible);
      const auto variant = static_cast<ItemIndex>(w * ItemSet::kWordItems + bit);
      const auto passes = [&](const Match& match) { return Passes(variant, match); };
      if (((unsure >> bit & 1) == 0 || std::ranges::all_of(matches, passes)) && counts(variant))
        passing->Add(variants().Representative(variant));
    }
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
  return Passing(conditions_, std::move(doubtful), [](ItemIndex) { return true; });
}

std::shared_ptr<const ItemSet> VariantChoice::Showing(const Match& match) const {
  return Passing({&match, 1}, {}, [&](ItemIndex variant) { return Shown(variant) == variant; });
}

}  // namespace spare
