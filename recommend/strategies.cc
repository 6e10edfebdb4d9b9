#include "recommend/strategies.h"

#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "core/text.h"

namespace spare {

std::span<const ItemSource* const> SourcesFor(const Request& request) {
  static constexpr std::array kNext = {&kColdStartSource, &kModelSource, &kPopularSource};
  static constexpr std::array kPurchase = {&kPurchaseSource, &kModelSource, &kPopularSource};
  static constexpr std::array kSimilar = {&kColdStartSource, &kSimilarSource, &kPopularSource};
  static constexpr std::array kTogether = {&kTogetherSource, &kModelSource, &kPopularSource};
  static constexpr std::array kAgain = {&kBuyAgainSource, &kModelSource, &kPopularSource};
  static constexpr std::array kTrending = {&kTrendingSource};
  const size_t first = request.task == Request::Task::kRank ? 1 : 0;  // A list has no cold start.
  switch (request.strategy) {
    case v1::STRATEGY_PURCHASE:
      return kPurchase;
    case v1::STRATEGY_SIMILAR:
      return std::span(kSimilar).subspan(first);
    case v1::STRATEGY_BOUGHT_TOGETHER:
      return kTogether;
    case v1::STRATEGY_BUY_AGAIN:
      return kAgain;
    case v1::STRATEGY_TRENDING:
      return kTrending;
    default:
      return std::span(kNext).subspan(first);
  }
}

std::span<const v1::Strategy> Strategies() {
  static constexpr std::array kAll = {v1::STRATEGY_NEXT,      v1::STRATEGY_PURCHASE,
                                      v1::STRATEGY_SIMILAR,   v1::STRATEGY_BOUGHT_TOGETHER,
                                      v1::STRATEGY_BUY_AGAIN, v1::STRATEGY_TRENDING};
  return kAll;
}

std::string NameOf(v1::Strategy strategy) {
  return absl::AsciiStrToLower(absl::StripPrefix(v1::Strategy_Name(strategy), "STRATEGY_"));
}

std::optional<v1::Strategy> ParseStrategy(std::string_view name) {
  for (const v1::Strategy strategy : Strategies()) {
    if (Simplified(NameOf(strategy)) == Simplified(name)) return strategy;
  }
  return std::nullopt;
}

std::string FallbackOf(v1::Strategy strategy, const Artifacts& artifacts) {
  const std::optional<ShopTables>& tables = artifacts.shop.tables;
  if (strategy == v1::STRATEGY_TRENDING) {
    return artifacts.trending.empty()
               ? "It learned no times, so it goes by what the newest sessions hold."
               : "";
  }
  if (strategy == v1::STRATEGY_NEXT || strategy == v1::STRATEGY_SIMILAR) {
    return tables && tables->has_only_orders
               ? "The log has only orders, so it goes by what is bought in similar orders."
               : "";
  }
  const Objective objective = strategy == v1::STRATEGY_PURCHASE    ? Objective::kPurchase
                              : strategy == v1::STRATEGY_BUY_AGAIN ? Objective::kBuyAgain
                                                                   : Objective::kBoughtTogether;
  const auto place = static_cast<size_t>(objective);
  if (!tables) {
    static constexpr std::array kInstead = {
        "the shopper's own items, and then by what is viewed next", "what is viewed together",
        "the shopper's history, and then by what is viewed with it"};
    return absl::StrCat("It learned from too few purchases or carts, so it goes by ",
                        kInstead[place], ".");
  }
  static constexpr std::array kLacking = {"orders that follow views", "orders of several items",
                                          "orders by returning customers"};
  std::string text = tables->order_kind == OrderKind::kCarts
                         ? "The log has too few purchases, so it takes carts for orders. "
                         : "";
  if (!artifacts.shop.rankers[place]) {
    absl::StrAppend(&text, "The log has too few ", kLacking[place],
                    " to train a ranker, so it weighs its counts in a fixed way.");
  }
  return std::string(absl::StripAsciiWhitespace(text));
}

}  // namespace spare
