#include "recommend/sources.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/status.h"
#include "recommend/recommender.h"

namespace spare {
namespace {

Ranking NeighboursOfSession(const Query& query) {
  constexpr size_t kSessionItems = 10;
  constexpr float kDecay = 0.75F;
  absl::flat_hash_map<ItemIndex, float> weights;
  float weight = 1;
  for (const ItemIndex viewed : DistinctNewestFirst(query.session, kSessionItems)) {
    const std::span<const ScoredItem> neighbours = query.new_items->neighbours(viewed);
    weights[viewed] += 2 * weight;
    for (const auto [item, score] : neighbours)
      weights[item] += weight * std::exp(score - neighbours.front().score);
    weight *= kDecay;
  }
  Ranking ranking;
  for (const auto [item, sum] : weights) {
    if (query.mask.Allows(item))
      ranking.push_back({item, Boosted({item, LogOdds(sum)}, query.boosts)});
  }
  KeepBest(ranking.size(), ranking);
  return ranking;
}

absl::Status FillFromNeighbours(Calls calls, std::span<Selection* const> selections,
                                Checkpoint /*checkpoint*/) {
  for (size_t i = 0; i < calls.size(); ++i) {
    const Query& query = selections[i]->query();
    if (!query.session.empty() &&
        calls[i]->recommender->inventory().IsNew(std::ranges::min(query.session)))
      selections[i]->Take(NeighboursOfSession(query));
  }
  return absl::OkStatus();
}

// Each round puts all the queries that want more to the model at once.
absl::Status FillFromModel(Calls calls, std::span<Selection* const> selections,
                           Checkpoint checkpoint) {
  std::vector<Selection*> asking;
  std::ranges::copy_if(selections, std::back_inserter(asking), [](const Selection* selection) {
    return !selection->query().session.empty();
  });
  while (!asking.empty()) {
    SPARE_RETURN_IF_ERROR(checkpoint());
    std::vector<Query> queries;
    queries.reserve(asking.size());
    for (Selection* selection : asking) queries.push_back(selection->NextQuery());
    SPARE_ASSIGN_OR_RETURN(const std::vector<Ranking> rankings,
                           calls.front()->recommender->model().Recommend(queries));
    for (size_t i = 0; i < asking.size(); ++i) {
      if (!asking[i]->Take(rankings[i])) asking[i] = nullptr;
    }
    std::erase(asking, nullptr);
  }
  return absl::OkStatus();
}

Ranking Popular(const Recommender& recommender, const Query& query) {
  const Ranking& popular = recommender.version().artifacts.popular;
  Ranking ranking;
  const auto offer = [&](ItemIndex item, float weight, float penalty) {
    if (query.mask.Allows(item))
      ranking.push_back({item, Boosted({item, LogOdds(weight) - penalty}, query.boosts)});
    return ranking.size() < query.k || !query.boosts.empty();
  };
  bool goes_on = std::ranges::all_of(
      popular, [&](ScoredItem each) { return offer(each.item, each.score, 0); });
  const Inventory& inventory = recommender.inventory();
  for (ItemIndex item = inventory.new_items().first(); goes_on && item < inventory.end(); ++item)
    goes_on = offer(item, popular.back().score, 1);
  KeepBest(query.k, ranking);
  return ranking;
}

absl::Status FillFromPopular(Calls calls, std::span<Selection* const> selections,
                             Checkpoint checkpoint) {
  for (size_t i = 0; i < calls.size(); ++i) {
    do {
      SPARE_RETURN_IF_ERROR(checkpoint());
    } while (selections[i]->Take(Popular(*calls[i]->recommender, selections[i]->NextQuery())));
  }
  return absl::OkStatus();
}

// `explain` is asked only about an item that is not in the session.
Reason ReasonFor(const Recommender& recommender, const Query& query, ItemIndex item,
                 absl::FunctionRef<Explanation()> explain) {
  if (std::ranges::count(query.session, item) > 0)
    return {v1::REASON_VIEWED_BEFORE, Explanation{item}};
  Explanation found = explain();
  return {recommender.inventory().IsNew(std::max(item, found.session_item))
              ? v1::REASON_SIMILAR_ATTRIBUTES
          : found.path.empty() ? v1::REASON_SIMILAR_TASTE
                               : v1::REASON_GRAPH_PATH,
          std::move(found)};
}

Reason ExplainNeighbour(const Recommender& recommender, const Query& query, ItemIndex item) {
  const auto is_near = [&](ItemIndex viewed) {
    return std::ranges::count(query.new_items->neighbours(viewed), item, &ScoredItem::item) > 0;
  };
  return ReasonFor(recommender, query, item, [&] {
    return Explanation{*std::ranges::find_if(std::views::reverse(query.session), is_near)};
  });
}

Reason ExplainByModel(const Recommender& recommender, const Query& query, ItemIndex item) {
  return ReasonFor(recommender, query, item,
                   [&] { return recommender.model().Explain(query, item); });
}

Reason ExplainPopular(const Recommender& recommender, const Query& /*query*/, ItemIndex item) {
  return {recommender.inventory().IsNew(item) ? v1::REASON_NEW_PRODUCT : v1::REASON_POPULAR};
}

}  // namespace

const ItemSource kColdStartSource = {FillFromNeighbours, ExplainNeighbour, v1::SOURCE_MODEL};
const ItemSource kModelSource = {FillFromModel, ExplainByModel, v1::SOURCE_MODEL};
const ItemSource kPopularSource = {FillFromPopular, ExplainPopular, v1::SOURCE_POPULAR};

}  // namespace spare
