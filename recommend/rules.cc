#include "recommend/rules.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/status.h"
#include "core/text.h"
#include "recommend/placements.h"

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

// The variants in a list are each boosted on their own, afterwards.
bool BoostsProducts(const Request& request, const Inventory& inventory) {
  return request.task != Request::Task::kRank || inventory.variants().empty();
}

struct Excluded {
  std::vector<ItemIndex> products;  // By their representatives.
  std::vector<ItemIndex> variants;
};

Excluded ExcludedBy(const Request& request, const Inventory& inventory) {
  const Variants& variants = inventory.variants();
  Excluded excluded;
  for (const std::string_view id : request.excluded_ids) {
    const std::optional<ItemIndex> item = inventory.Find(id);
    if (!item || !inventory.recommendable()->Contains(*item)) continue;
    variants.ParentOf(*item) == kNoParent
        ? excluded.products.push_back(variants.Representative(*item))
        : excluded.variants.push_back(*item);
  }
  return excluded;
}

absl::Status AddRules(const Request& request, const Excluded& excluded, const Inventory& inventory,
                      Checkpoint checkpoint, VariantChoice& choice) {
  for (int i = 0; i < request.conditions.size(); ++i) {
    SPARE_RETURN_IF_ERROR(checkpoint());
    SPARE_ASSIGN_OR_RETURN(
        Match match,
        MatchOf(request.conditions[i], absl::StrCat("filter.conditions[", i, "]"), inventory));
    choice.Require(std::move(match));
  }
  for (const ItemIndex variant : excluded.variants) choice.ExcludeVariant(variant);
  for (int i = 0; i < request.boosts.size(); ++i) {
    SPARE_RETURN_IF_ERROR(checkpoint());
    const Request::Boost& boost = request.boosts[i];
    SPARE_ASSIGN_OR_RETURN(
        Match match,
        MatchOf(boost.condition, absl::StrCat("boosts[", i, "].condition"), inventory));
    const double factor = std::clamp(boost.factor, 1 / kLargestFactor, kLargestFactor);
    choice.AddBoost(std::move(match), static_cast<float>(std::log(factor)));
  }
  return absl::OkStatus();
}

// The sets have all of a placement's rules, but not the products that the request itself excludes,
// which differ from one request to the next.
absl::StatusOr<std::shared_ptr<const RuleSets>> SetsOf(const Request& request,
                                                       const Excluded& excluded,
                                                       const Inventory& inventory,
                                                       Checkpoint checkpoint) {
  auto sets = std::make_shared<RuleSets>(VariantChoice(inventory));
  VariantChoice& choice = sets->choice;
  SPARE_RETURN_IF_ERROR(AddRules(request, excluded, inventory, checkpoint, choice));
  Excluded stored;
  if (const Arm* arm = request.arm) {
    stored = ExcludedBy(arm->request, inventory);
    SPARE_RETURN_IF_ERROR(WithContext(AddRules(arm->request, stored, inventory, checkpoint, choice),
                                      "the placement " + Quoted(arm->placement->name)));
  }
  sets->allowed = choice.Allowed();
  if (!stored.products.empty()) {
    auto left = std::make_shared<ItemSet>(*sets->allowed);
    for (const ItemIndex product : stored.products) left->Remove(product);
    sets->allowed = std::move(left);
  }
  if (!BoostsProducts(request, inventory)) return sets;
  for (const auto& [match, amount] : choice.boosts()) {
    SPARE_RETURN_IF_ERROR(checkpoint());
    sets->boosts.push_back({choice.Showing(match), amount});
  }
  return sets;
}

void AppendKey(const Request::Condition& condition, std::string& key) {
  const auto append = [&](std::string_view text) { absl::StrAppend(&key, text.size(), ":", text); };
  append(condition.attribute);
  for (const Texts* values : {&condition.any_of, &condition.none_of}) {
    key += '[';
    std::ranges::for_each(*values, append);
  }
  for (const std::optional<double> bound : {condition.min, condition.max})
    bound ? absl::StrAppend(&key, "<", std::bit_cast<uint64_t>(*bound)) : key.push_back('-');
  key += ';';
}

// Tells the request's conditions and boosts from all others. It is empty if they need no cache, or
// would take too much of one. An arm stands for its stored rules, however many they are.
std::string KeyOf(const Request& request, const Inventory& inventory) {
  constexpr size_t kMostRules = 4;
  constexpr size_t kMostBytes = 4096;
  const size_t own = request.conditions.size() + request.boosts.size();
  const size_t stored_boosts = request.arm == nullptr ? 0 : request.arm->request.boosts.size();
  if (own == 0 ? request.arm == nullptr : own + stored_boosts > kMostRules) return "";
  std::string key = absl::StrCat(BoostsProducts(request, inventory) ? "+" : "=",
                                 std::bit_cast<uintptr_t>(request.arm), "@");
  for (const Request::Condition& condition : request.conditions) AppendKey(condition, key);
  for (const auto& [condition, factor] : request.boosts) {
    absl::StrAppend(&key, "*", std::bit_cast<uint64_t>(factor), "*");
    AppendKey(condition, key);
  }
  return key.size() > kMostBytes ? "" : key;
}

}  // namespace

absl::StatusOr<Rules> Rules::Of(const Request& request, const Inventory& inventory,
                                RuleCache& cache, Checkpoint checkpoint) {
  const Excluded excluded = ExcludedBy(request, inventory);
  std::string key = excluded.variants.empty() ? KeyOf(request, inventory) : "";
  Rules rules = {key.empty() ? nullptr : cache.Find(key)};
  if (rules.sets == nullptr) {
    SPARE_ASSIGN_OR_RETURN(rules.sets, SetsOf(request, excluded, inventory, checkpoint));
    if (!key.empty()) cache.Add(std::move(key), rules.sets, inventory.end());
  }
  rules.mask.Restrict(rules.sets->allowed);
  rules.mask.Exclude(excluded.products);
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
