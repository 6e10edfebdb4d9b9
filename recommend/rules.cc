#include "recommend/rules.h"

#include <algorithm>
#include <cmath>

#include "core/status.h"
#include "core/text.h"

namespace spare {
namespace {

constexpr double kLargestFactor = 1e30;

absl::StatusOr<Match> MatchOf(const Request::Condition& condition, const std::string& field,
                              const Inventory& inventory) {
  SPARE_ASSIGN_OR_RETURN(const AttributeColumn* column,
                         inventory.NeedColumn(field + ".attribute", condition.attribute));
  ItemSet items = *inventory.recommendable();
  if (!condition.any_of.empty()) items.Intersect(column->WithAnyOf(condition.any_of));
  if (!condition.none_of.empty()) items.Subtract(column->WithAnyOf(condition.none_of));
  if (!condition.min && !condition.max) return Match{column, std::move(items)};
  if (column->has_values() && !column->has_numbers()) {
    return BadInput(field, condition.min ? ".min" : ".max",
                    " gives a range, but no item has a number or a date as its ",
                    Quoted(column->name()));
  }
  items.Intersect(
      column->Between(condition.min.value_or(-HUGE_VAL), condition.max.value_or(HUGE_VAL)));
  return Match{column, std::move(items)};
}

}  // namespace

absl::StatusOr<Rules> Rules::Of(const Request& request, const Inventory& inventory,
                                Checkpoint checkpoint) {
  const Variants& variants = inventory.variants();
  Rules rules = {VariantChoice(inventory)};
  for (int i = 0; i < request.conditions.size(); ++i) {
    SPARE_RETURN_IF_ERROR(checkpoint());
    SPARE_ASSIGN_OR_RETURN(
        Match match,
        MatchOf(request.conditions[i], absl::StrCat("filter.conditions[", i, "]"), inventory));
    rules.choice.Require(std::move(match));
  }
  std::vector<ItemIndex> excluded;
  for (const std::string_view id : request.excluded_ids) {
    const std::optional<ItemIndex> item = inventory.Find(id);
    if (!item || !inventory.recommendable()->Contains(*item)) continue;
    variants.ParentOf(*item) == kNoParent ? excluded.push_back(variants.Representative(*item))
                                          : rules.choice.ExcludeVariant(*item);
  }
  for (int i = 0; i < request.boosts.size(); ++i) {
    SPARE_RETURN_IF_ERROR(checkpoint());
    const Request::Boost& boost = request.boosts[i];
    SPARE_ASSIGN_OR_RETURN(
        Match match,
        MatchOf(boost.condition, absl::StrCat("boosts[", i, "].condition"), inventory));
    const double factor = std::clamp(boost.factor, 1 / kLargestFactor, kLargestFactor);
    rules.choice.AddBoost(std::move(match), static_cast<float>(std::log(factor)));
  }

  rules.mask.Restrict(rules.choice.Allowed());
  rules.mask.Exclude(excluded);
  for (const auto& [match, amount] : rules.choice.boosts()) {
    // The variants in a list are each boosted on their own, afterwards.
    if (request.task == Request::Task::kRank && !variants.empty()) break;
    SPARE_RETURN_IF_ERROR(checkpoint());
    rules.boosts.push_back({rules.choice.Showing(match), amount});
  }
  for (int i = 0; i < request.caps.size(); ++i) {
    SPARE_ASSIGN_OR_RETURN(
        const AttributeColumn* column,
        inventory.NeedColumn(absl::StrCat("caps[", i, "].attribute"), request.caps[i].attribute));
    // Of several caps on one attribute, only the tightest matters.
    const int most = request.caps[i].max_per_value;
    const auto same = std::ranges::find(rules.caps, column, &Cap::column);
    Cap& cap = same == rules.caps.end() ? rules.caps.emplace_back(column, most) : *same;
    cap.most = std::min(cap.most, most);
  }
  if (request.revenue_weight > 0) {
    SPARE_ASSIGN_OR_RETURN(rules.prices, inventory.NeedColumn("revenue_weight", "price"));
    rules.revenue_weight = request.revenue_weight;
  }
  return rules;
}

}  // namespace spare
