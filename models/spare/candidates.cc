#include "models/spare/candidates.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "core/status.h"
#include "models/spare/evidence.h"
#include "models/spare/spare.h"
#include "scoring/kernels.h"

namespace spare {
namespace {

constexpr size_t kFromFirstStage = 100;
constexpr size_t kFromGraph = 32;

// The first stage's best, then the session's own items, then the graph's best that are neither.
std::vector<ItemIndex> Choose(const ItemMask& mask, std::span<const ScoredItem> best,
                              const Evidence& evidence) {
  std::vector<ItemIndex> items;
  items.reserve(best.size() + evidence.distinct().size() + kFromGraph);
  for (const ScoredItem& scored : best) items.push_back(scored.item);
  std::ranges::copy_if(evidence.distinct(), std::back_inserter(items),
                       [&](ItemIndex item) { return mask.Allows(item); });

  absl::flat_hash_set<ItemIndex> chosen(items.begin(), items.end());
  Ranking reached = evidence.Reached();
  std::erase_if(reached, [&](const ScoredItem& scored) {
    return chosen.contains(scored.item) || !mask.Allows(scored.item);
  });
  kernels::SortBest(kFromGraph, reached);
  for (const ScoredItem& scored : reached) items.push_back(scored.item);
  return items;
}

}  // namespace

void CandidateSource::Save(const History& history, const LearnerOptions& options, Blobs& blobs) {
  // Wider than the graph in the item vectors, since the ranker can learn what to ignore.
  constexpr size_t kWindow = 8;
  const LinkOptions links = {.window = options.settings.Count("ranker_graph") * kWindow,
                             .distance_power = 0.5F,
                             .max_links = 64,
                             .threads = options.threads};
  ItemGraph::Build(history, links, kFromGraph).Save(blobs);
  PutArray<ItemTraits>("item_traits", MeasureItems(history), blobs);
}

absl::StatusOr<CandidateSource> CandidateSource::Take(Blobs& blobs, Device device) {
  CandidateSource source;
  SPARE_ASSIGN_OR_RETURN(source.first_stage_, FirstStage::Take(blobs, device));
  SPARE_ASSIGN_OR_RETURN(source.graph_, ItemGraph::Take(blobs));
  SPARE_ASSIGN_OR_RETURN(source.traits_, TakeArray<ItemTraits>("item_traits", blobs));
  return source;
}

absl::StatusOr<Candidates> CandidateSource::Gather(std::span<const Query> queries) const {
  // The session's items are candidates anyway, so the scan looks past them.
  std::vector<Query> searches(queries.begin(), queries.end());
  for (Query& search : searches) {
    search.k = std::max(search.k, kFromFirstStage);
    search.mask.Exclude(Newest(search.session, kMaxEvents));
  }
  SPARE_ASSIGN_OR_RETURN(const auto results, first_stage_->Retrieve(searches));

  Candidates candidates;
  candidates.features.reserve(queries.size() * (kFromFirstStage + kFromGraph + kSources));
  for (size_t q = 0; q < queries.size(); ++q) {
    const std::span<const ScoredItem> found = results[q].best;
    const auto best = found.first(std::min(found.size(), kFromFirstStage));
    const Evidence evidence(Newest(queries[q].session, kMaxEvents), graph_, traits_);
    const std::vector<ItemIndex> items = Choose(queries[q].mask, best, evidence);
    evidence.Describe(items, results[q].session_vector, best, first_stage_->vectors(),
                      candidates.features);
    candidates.items.Add(items);

    const auto others = std::span(items).subspan(best.size());
    std::ranges::copy_if(found.subspan(best.size()),
                         std::back_inserter(candidates.reserves.emplace_back()),
                         [&](const ScoredItem& scored) {
                           return std::ranges::find(others, scored.item) == others.end();
                         });
  }
  return candidates;
}

}  // namespace spare
