#include "eval/rules_of_thumb.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "absl/container/flat_hash_map.h"
#include "models/popularity.h"

namespace spare {
namespace {

Ranking Sorted(const absl::flat_hash_map<ItemIndex, float>& sums) {
  Ranking ranking;
  for (const auto [item, sum] : sums) ranking.push_back({item, sum});
  KeepBest(1000, ranking);
  return ranking;
}

// Ties go to the more recent.
Ranking Favourites(ShopperEvents history) {
  absl::flat_hash_map<ItemIndex, float> counts;
  for (size_t i = 0; i < history.size(); ++i) {
    const float newness = static_cast<float>(i) / static_cast<float>(history.size());
    counts[history[i].item] +=
        (history[i].type == EventType::kPurchase ? 1 : 0.01F) * (1 + newness / 10);
  }
  return Sorted(counts);
}

}  // namespace

RulesOfThumb::RulesOfThumb(const OrderLog& log, size_t sessions, const Catalog& learned,
                           const Catalog& asked, bool needs_links, int threads)
    : learned_(learned), asked_(asked) {
  const Sessions orders = log.OrdersBefore(sessions);
  popular_ = RankByPopularity(History(orders), kPopularRecency);
  if (needs_links) {
    links_ = CountLinks(History(orders),
                        {.window = 200, .size_power = 0.5F, .max_links = 200, .threads = threads});
  }
}

std::vector<RulesOfThumb::Kind> RulesOfThumb::For(ShopTask task, bool with_history) {
  std::vector<Kind> kinds = {Kind::kPopular};
  if (task != ShopTask::kTrending && task != ShopTask::kNextOrder) kinds.push_back(Kind::kItemKnn);
  if (task == ShopTask::kPurchase) kinds.push_back(Kind::kCartFirst);
  if (with_history) kinds.push_back(Kind::kOwnFavourites);
  return kinds;
}

std::string_view RulesOfThumb::NameOf(Kind kind) {
  static constexpr std::array kNames = {"popular", "item-knn", "cart-first", "most-bought"};
  return kNames[static_cast<size_t>(kind)];
}

Ranking RulesOfThumb::Neighbours(ShopperEvents session) const {
  absl::flat_hash_map<ItemIndex, float> sums;
  for (const ShopperEvent& event : session.last(std::min<size_t>(session.size(), 50))) {
    const std::optional<ItemIndex> item = learned_.Find(asked_.id(event.item));
    if (!item || *item >= links_.size()) continue;
    for (const Link& link : links_[*item]) sums[link.item] += link.strength;
  }
  return Sorted(sums);
}

std::vector<ItemIndex> RulesOfThumb::Recommend(Kind kind, ShopTask task, const Shopper& shopper,
                                               size_t k) const {
  std::vector<ItemIndex> list;
  std::vector<std::string_view> ids;
  const auto add = [&](const Catalog& catalog, ItemIndex item) {
    if (list.size() == k || catalog.unavailable().Contains(item)) return;
    const std::string& id = catalog.id(item);
    const ItemIndex asked = asked_.Find(id).value_or(-1);
    const bool is_seen = std::ranges::count(shopper.session, asked, &ShopperEvent::item) > 0;
    if ((is_seen && task != ShopTask::kPurchase) || std::ranges::count(ids, id) > 0) return;
    ids.push_back(id);
    list.push_back(asked);
  };
  if (kind == Kind::kOwnFavourites) {
    for (const ScoredItem& own : Favourites(shopper.history)) add(asked_, own.item);
  }
  if (kind == Kind::kCartFirst) {
    for (const ItemIndex item : CartOf(shopper.session)) add(asked_, item);
    for (const ShopperEvent& event : std::views::reverse(shopper.session)) add(asked_, event.item);
  }
  if (kind != Kind::kPopular) {
    for (const ScoredItem& near : Neighbours(shopper.session)) add(learned_, near.item);
  }
  for (size_t i = 0; i < popular_.size() && list.size() < k; ++i) add(learned_, popular_[i].item);
  return list;
}

}  // namespace spare
