#include "recommend/sources.h"

#include <algorithm>
#include <cmath>

#include "core/status.h"
#include "models/popularity.h"
#include "recommend/reasons.h"
#include "recommend/recommender.h"
#include "recommend/similar.h"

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

// For a source that ranks for one query at a time.
template <absl::StatusOr<Ranking> (*kRank)(const Recommender&, const Query&)>
absl::Status FillEach(Calls calls, std::span<Selection* const> selections, Checkpoint checkpoint) {
  for (size_t i = 0; i < calls.size(); ++i) {
    for (bool goes_on = true; goes_on;) {
      SPARE_RETURN_IF_ERROR(checkpoint());
      SPARE_ASSIGN_OR_RETURN(const Ranking ranking,
                             kRank(*calls[i]->recommender, selections[i]->NextQuery()));
      goes_on = selections[i]->Take(ranking);
    }
  }
  return absl::OkStatus();
}

// Those of `weighted`, which has every trained item, and then the new ones.
Ranking Commonest(const Ranking& weighted, const Inventory& inventory, const Query& query) {
  Ranking ranking = BestAllowed(weighted, query.k, query.mask, query.boosts);
  const float score = LogOdds(weighted.back().score) - 1;
  for (ItemIndex item = inventory.new_items().first();
       item < inventory.end() && (ranking.size() < query.k || !query.boosts.empty()); ++item) {
    if (query.mask.Allows(item)) ranking.push_back({item, Boosted({item, score}, query.boosts)});
  }
  KeepBest(query.k, ranking);
  return ranking;
}

absl::StatusOr<Ranking> Popular(const Recommender& recommender, const Query& query) {
  return Commonest(recommender.version().artifacts.popular, recommender.inventory(), query);
}

absl::StatusOr<Ranking> Trending(const Recommender& recommender, const Query& query) {
  Ranking ranking = BestAllowed(recommender.live_trends(), query.k, query.mask, query.boosts);
  absl::flat_hash_set<ItemIndex> live;
  for (const ScoredItem& scored : ranking) live.insert(scored.item);
  std::ranges::copy_if(Commonest(recommender.trained_trends(), recommender.inventory(), query),
                       std::back_inserter(ranking),
                       [&](const ScoredItem& scored) { return !live.contains(scored.item); });
  KeepBest(query.k, ranking);
  return ranking;
}

absl::StatusOr<Ranking> Similar(const Recommender& recommender, const Query& query) {
  return query.session.empty() ? Ranking() : FindSimilar(recommender, query);
}

// The tables know nothing of a new product, but the next source does, by its attributes.
template <Objective kObjective>
absl::StatusOr<Ranking> FromShop(const Recommender& recommender, const Query& query) {
  const bool is_all_new =
      !query.session.empty() && recommender.inventory().IsNew(std::ranges::min(query.session));
  if (kObjective == Objective::kBoughtTogether && (is_all_new || !recommender.shop().has_tables()))
    return Ranking();
  return recommender.shop().Recommend(kObjective, query);
}

}  // namespace

const ItemSource kColdStartSource = {FillFromNeighbours, ExplainNeighbour, v1::SOURCE_MODEL};
const ItemSource kModelSource = {FillFromModel, ExplainByModel, v1::SOURCE_MODEL};
const ItemSource kSimilarSource = {FillEach<Similar>, ExplainByModel, v1::SOURCE_MODEL};
const ItemSource kPurchaseSource = {FillEach<FromShop<Objective::kPurchase>>, ExplainByShop,
                                    v1::SOURCE_MODEL};
const ItemSource kTogetherSource = {FillEach<FromShop<Objective::kBoughtTogether>>, ExplainByShop,
                                    v1::SOURCE_MODEL};
const ItemSource kBuyAgainSource = {FillEach<FromShop<Objective::kBuyAgain>>, ExplainByShop,
                                    v1::SOURCE_MODEL};
const ItemSource kPopularSource = {FillEach<Popular>, ExplainPopular, v1::SOURCE_POPULAR};
const ItemSource kTrendingSource = {FillEach<Trending>, ExplainTrending, v1::SOURCE_POPULAR};

}  // namespace spare
