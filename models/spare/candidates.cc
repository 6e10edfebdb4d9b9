#include "models/spare/candidates.h"

#include <algorithm>

#include "core/status.h"
#include "models/spare/content_features.h"
#include "models/spare/features.h"
#include "models/spare/native_encoder.h"
#include "models/spare/spare.h"
#include "search/kernels.h"

namespace spare {
namespace {

constexpr size_t kFromFirstStage = 100;
constexpr size_t kFromContent = 16;
constexpr size_t kNewItems = 8;

std::span<const ScoredItem> First(size_t count, std::span<const ScoredItem> ranking) {
  return ranking.first(std::min(count, ranking.size()));
}

// Appends the best `count` of `weighted` that the query allows.
void Append(Ranking weighted, size_t count, const Query& query, std::vector<ItemIndex>& items) {
  std::erase_if(weighted,
                [&](const ScoredItem& scored) { return !query.mask.Allows(scored.item); });
  if (!query.boosts.empty()) {
    for (ScoredItem& scored : weighted)
      scored.score = Boosted({scored.item, LogOdds(scored.score)}, query.boosts);
  }
  kernels::SortBest(count, weighted);
  for (const ScoredItem& scored : weighted) items.push_back(scored.item);
}

// The first stage's best, then the session's own items, then the graph's best and the nearest by
// content that are not yet among them.
std::vector<ItemIndex> Choose(const Query& query, std::span<const ScoredItem> best,
                              const FeatureExtractor& extractor, const ContentFeatures* content) {
  std::vector<ItemIndex> items;
  items.reserve(best.size() + extractor.distinct().size() + CandidateGenerator::kFromGraph +
                kFromContent + kNewItems);
  for (const ScoredItem& scored : best) items.push_back(scored.item);
  std::ranges::copy_if(extractor.distinct(), std::back_inserter(items),
                       [&](ItemIndex item) { return query.mask.Allows(item); });
  Append(extractor.ReachedBesides(items), CandidateGenerator::kFromGraph, query, items);
  if (content != nullptr) Append(content->NearestBesides(items), kFromContent, query, items);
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
  if (artifacts.content) generator.content_ = &*artifacts.content;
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
  std::optional<ContentFeatures> content;
  if (content_ != nullptr) content.emplace(*content_, query, extractor.distinct());
  Ranking& reserves = candidates.reserves.emplace_back();
  std::vector<ItemIndex> items;
  if (query.is_list) {
    items = query.mask.only()->items();
    std::erase_if(items, [&](ItemIndex item) { return !query.mask.Allows(item); });
  } else {
    const auto best = First(kFromFirstStage, found.best);
    items = Choose(query, best, extractor, content ? &*content : nullptr);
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
  const auto rows = std::span(candidates.features).last(items.size() * FeatureNames().size());
  if (content) content->Describe(items, rows);
  if (query.shopper != nullptr) {
    const ShopperEvents events = query.shopper->session;
    FeatureExtractor::DescribeEvents(events.last(std::min(events.size(), kMaxEvents)), items, rows);
  }
  candidates.items.Add(items);
  return absl::OkStatus();
}

}  // namespace spare
