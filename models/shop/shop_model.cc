#include "models/shop/shop_model.h"

#include <algorithm>
#include <numeric>

#include "core/status.h"
#include "models/shop/features.h"
#include "search/kernels.h"

namespace spare {

absl::StatusOr<ShopModel> ShopModel::Make(const Artifacts& artifacts) {
  static const ShopTables kNoTables;
  ShopModel model;
  model.tables_ = artifacts.shop.tables ? &*artifacts.shop.tables : &kNoTables;
  for (size_t objective = 0; objective < kObjectives; ++objective) {
    model.priors_[objective] = PriorWeights(static_cast<Objective>(objective));
    if (const std::optional<RankerArtifacts>& ranker = artifacts.shop.rankers[objective]) {
      SPARE_ASSIGN_OR_RETURN(model.rankers_[objective], Ranker::Make(*ranker, ShopFeatureNames()));
    }
  }
  return model;
}

absl::StatusOr<Ranking> ShopModel::Recommend(Objective objective, const Query& query) const {
  const ShopFeatures extractor(*tables_, objective, *query.shopper);
  const std::vector<ItemIndex> items =
      query.is_list && has_tables() ? query.mask.only()->items() : extractor.Candidates(query);
  thread_local std::vector<float> features;
  features.clear();
  extractor.Describe(items, features);

  std::vector<float> scores;
  const std::vector<float>& prior = priors_[static_cast<size_t>(objective)];
  if (const std::optional<Ranker>& ranker = rankers_[static_cast<size_t>(objective)]) {
    SPARE_ASSIGN_OR_RETURN(scores, ranker->Score(features));
  } else {
    for (auto row = features.begin(); row != features.end(); row += std::ssize(prior))
      scores.push_back(std::inner_product(prior.begin(), prior.end(), row, 0.0F));
  }
  Ranking ranking;
  ranking.reserve(items.size());
  for (size_t i = 0; i < items.size(); ++i)
    ranking.push_back({items[i], Boosted({items[i], scores[i]}, query.boosts)});
  kernels::SortBest(query.k, ranking);
  return ranking;
}

std::optional<Explanation> ShopModel::Explain(std::span<const ScoredItem> sources,
                                              ItemIndex item) const {
  std::optional<Explanation> found;
  float best = 0;
  for (const Relation* relation : {&tables_->bought, &tables_->viewed}) {
    const ItemGraph& graph = relation->graph;
    for (const auto [source, weight] : sources) {
      const auto edge = source < graph.items() ? graph.FindEdge(source, item) : std::nullopt;
      if (!edge || weight * edge->strength() <= best) continue;
      best = weight * edge->strength();
      found = {source, edge->link != nullptr ? std::vector{*edge->link} : graph.Path(source, *edge),
               relation == &tables_->bought ? tables_->order_kind : OrderKind::kSessions};
    }
    if (found) return found;
  }
  for (const Relation* relation : {&tables_->bought, &tables_->viewed}) {
    for (const auto [source, weight] : sources) {
      if (source >= relation->weights.size()) continue;
      const std::span<const ScoredItem> row = relation->weights[source];
      const auto entry = std::ranges::lower_bound(row, item, {}, &ScoredItem::item);
      if (entry == row.end() || entry->item != item || weight * entry->score <= best) continue;
      best = weight * entry->score;
      found = {source};
    }
  }
  return found;
}

}  // namespace spare
