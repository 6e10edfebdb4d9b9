#include "recommend/reasons.h"

#include <algorithm>
#include <ranges>

#include "recommend/recommender.h"

namespace spare {
namespace {

// If the item is one of the shopper's own.
std::optional<Reason> OwnReason(const Shopper& shopper, ItemIndex item) {
  bool is_own = false;
  for (const auto* events : {&shopper.session, &shopper.history}) {
    for (const ShopperEvent& event : *events) {
      if (event.item != item) continue;
      if (!std::exchange(is_own, true) && std::ranges::binary_search(CartOf(shopper.session), item))
        return Reason{v1::REASON_IN_CART, Explanation{item}};
      if (event.type == EventType::kPurchase)
        return Reason{v1::REASON_BOUGHT_BEFORE, Explanation{item}};
    }
  }
  return is_own ? std::optional(Reason{v1::REASON_VIEWED_BEFORE, Explanation{item}}) : std::nullopt;
}

Reason ReasonOf(const Recommender& recommender, Explanation found, ItemIndex item) {
  return {recommender.inventory().IsNew(std::max(item, found.session_item))
              ? v1::REASON_SIMILAR_ATTRIBUTES
          : found.path.empty() ? v1::REASON_SIMILAR_TASTE
                               : v1::REASON_GRAPH_PATH,
          std::move(found)};
}

std::optional<Explanation> ThroughOrders(const Recommender& recommender, const Query& query,
                                         ItemIndex item) {
  constexpr size_t kSources = 64;
  Ranking sources;
  for (const ItemIndex source : DistinctNewestFirst(query.session, kSources))
    sources.push_back({source, 1});
  return recommender.shop().Explain(sources, item);
}

}  // namespace

Reason ExplainNeighbour(const Recommender& recommender, const Query& query, ItemIndex item) {
  if (std::optional<Reason> own = OwnReason(*query.shopper, item)) return *own;
  const auto is_near = [&](ItemIndex viewed) {
    return std::ranges::count(query.new_items->neighbours(viewed), item, &ScoredItem::item) > 0;
  };
  return ReasonOf(recommender, {*std::ranges::find_if(std::views::reverse(query.session), is_near)},
                  item);
}

// In a log of orders, the model's own graph pairs only the items that were shuffled near each
// other, so its counts are not the orders'.
Reason ExplainByModel(const Recommender& recommender, const Query& query, ItemIndex item) {
  if (std::optional<Reason> own = OwnReason(*query.shopper, item)) return *own;
  Explanation found = recommender.model().Explain(query, item);
  if (recommender.shop().tables().has_only_orders)
    found = ThroughOrders(recommender, query, item).value_or(Explanation{found.session_item});
  return ReasonOf(recommender, std::move(found), item);
}

Reason ExplainByShop(const Recommender& recommender, const Query& query, ItemIndex item) {
  if (std::optional<Reason> own = OwnReason(*query.shopper, item)) return *own;
  std::optional<Explanation> found = ThroughOrders(recommender, query, item);
  return found ? ReasonOf(recommender, *std::move(found), item)
               : ExplainPopular(recommender, query, item);
}

Reason ExplainPopular(const Recommender& recommender, const Query& /*query*/, ItemIndex item) {
  return {recommender.inventory().IsNew(item) ? v1::REASON_NEW_PRODUCT : v1::REASON_POPULAR};
}

Reason ExplainTrending(const Recommender& recommender, const Query& query, ItemIndex item) {
  const Ranking& live = recommender.live_trends();
  return recommender.inventory().IsNew(item) &&
                 std::ranges::find(live, item, &ScoredItem::item) != live.end()
             ? Reason{v1::REASON_POPULAR}
             : ExplainPopular(recommender, query, item);
}

}  // namespace spare
