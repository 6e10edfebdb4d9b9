#include "models/spare/candidates.h"

#include <algorithm>

#include "core/status.h"
#include "models/spare/features.h"
#include "models/spare/native_encoder.h"
#include "models/spare/spare.h"
#include "search/kernels.h"

namespace spare {
namespace {

constexpr size_t kFromFirstStage = 100;

constexpr size_t kNewItems = 8;

std::span<const ScoredItem> First(size_t count, std::span<const ScoredItem> ranking) {
  return ranking.first(std::min(count, ranking.size()));
}

// The first stage's best, then the session's own items, then the graph's best that are neither.
std::vector<ItemIndex> Choose(const Query& query, std::span<const ScoredItem> best,
                              const FeatureExtractor& extractor) {
  std::vector<ItemIndex> items;
  items.reserve(best.size() + extractor.distinct().size() + CandidateGenerator::kFromGraph +
                kNewItems);
  for (const ScoredItem& scored : best) items.push_back(scored.item);
  std::ranges::copy_if(extractor.distinct(), std::back_inserter(items),
                       [&](ItemIndex item) { return query.mask.Allows(item); });

  Ranking reached = extractor.ReachedBesides(items);
  std::erase_if(reached, [&](const ScoredItem& scored) { return !query.mask.Allows(scored.item); });
  if (!query.boosts.empty()) {
    for (ScoredItem& scored : reached)
      scored.score = Boosted({scored.item, LogOdds(scored.score)}, query.boosts);
  }
  kernels::SortBest(CandidateGenerator::kFromGraph, reached);
  for (const ScoredItem& scored : reached) items.push_back(scored.item);
  return items;
}

}  // namespace

absl::StatusOr<CandidateGenerator> CandidateGenerator::Make(const Artifacts& artifacts,
                                                            Device device) {
  if (!artifacts.retriever || !artifacts.graph || !artifacts.ranker) return MissingComponent();
  CandidateGenerator generator;
  SPARE_ASSIGN_OR_RETURN(generator.retriever_,
                         Retriever::Make(*artifacts.retriever, device, MakeNativeEncoder));
  generator.graph_ = &*artifacts.graph;
  generator.statistics_ = artifacts.ranker->item_statistics;
  return generator;
}

absl::StatusOr<Candidates> CandidateGenerator::Gather(std::span<const Query> queries) const {
  // The session's items are candidates anyway, so the scan looks past them.
  std::vector<Query> searches(queries.begin(), queries.end());
  std::vector<size_t> references(queries.size());
  for (size_t q = 0; q < queries.size(); ++q) {
    Query& search = searches[q];
    if (search.is_list) search = {.session = queries[q].session, .new_items = search.new_items};
    search.k = std::max(search.k, kFromFirstStage);
    search.mask.Exclude(Newest(search.session, kMaxEvents));
    references[q] = search.boosts.empty() ? q : searches.size();
    if (!search.boosts.empty())
      searches.push_back({.session = search.session,
                          .k = kFromFirstStage,
                          .mask = search.mask,
                          .new_items = search.new_items,
                          .cache = search.cache});
  }
  SPARE_ASSIGN_OR_RETURN(const auto results, retriever_->Retrieve(searches));

  Candidates candidates;
  candidates.features.reserve(queries.size() * (kFromFirstStage + kFromGraph + kGraphSources) *
                              FeatureNames().size());
  for (size_t q = 0; q < queries.size(); ++q) {
    Ranking reference = results[references[q]].best;
    if (reference.empty()) {
      SPARE_ASSIGN_OR_RETURN(
          reference, Retriever::RetrieveNew(searches[references[q]], results[q], kFromFirstStage));
    }
    SPARE_RETURN_IF_ERROR(
        Add(queries[q], searches[q], results[q], First(kFromFirstStage, reference), candidates));
  }
  return candidates;
}

absl::Status CandidateGenerator::Add(const Query& query, const Query& search,
                                     const Retriever::Result& found,
                                     std::span<const ScoredItem> reference,
                                     Candidates& candidates) const {
  const FeatureExtractor extractor(Newest(query.session, kMaxEvents), *graph_, statistics_);
  Ranking& reserves = candidates.reserves.emplace_back();
  std::vector<ItemIndex> items;
  if (query.is_list) {
    items = query.mask.only()->items();
    std::erase_if(items, [&](ItemIndex item) { return !query.mask.Allows(item); });
  } else {
    const auto best = First(kFromFirstStage, found.best);
    items = Choose(query, best, extractor);
    const auto others = std::span(items).subspan(best.size());
    std::ranges::copy_if(
        std::span(found.best).subspan(best.size()), std::back_inserter(reserves),
        [&](const ScoredItem& scored) { return std::ranges::count(others, scored.item) == 0; });

    const bool needs_reserves = query.k > items.size();
    SPARE_ASSIGN_OR_RETURN(
        const Ranking fresh,
        Retriever::RetrieveNew(search, found, kNewItems + (needs_reserves ? query.k : 0)));
    for (size_t i = 0; i < fresh.size(); ++i)
      i < kNewItems ? items.push_back(fresh[i].item) : reserves.push_back(fresh[i]);
    if (fresh.size() > kNewItems) KeepBest(query.k, reserves);
  }
  extractor.Describe(items, found.session_vector, reference,
                     {retriever_->vectors(), query.new_items}, candidates.features);
  if (query.shopper != nullptr) {
    const ShopperEvents events = query.shopper->session;
    FeatureExtractor::DescribeEvents(
        events.last(std::min(events.size(), kMaxEvents)), items,
        std::span(candidates.features).last(items.size() * FeatureNames().size()));
  }
  candidates.items.Add(items);
  return absl::OkStatus();
}

}  // namespace spare
