#include <algorithm>

#include "core/status.h"
#include "models/spare/candidates.h"
#include "models/spare/ranker.h"
#include "models/spare/spare.h"
#include "scoring/kernels.h"

namespace spare {
namespace {

class SpareModel : public Model {
 public:
  SpareModel(CandidateSource source, std::unique_ptr<Ranker> ranker)
      : source_(std::move(source)), ranker_(std::move(ranker)) {}

  absl::StatusOr<std::vector<Ranking>> Recommend(std::span<const Query> queries) const override {
    if (ranker_ == nullptr) return FirstStageAlone(queries);
    SPARE_ASSIGN_OR_RETURN(const Candidates candidates, source_.Gather(queries));
    SPARE_ASSIGN_OR_RETURN(const std::vector<float> scores, ranker_->Score(candidates.features));

    std::vector<Ranking> rankings(queries.size());
    for (size_t q = 0; q < queries.size(); ++q) {
      Ranking& ranking = rankings[q];
      ranking.reserve(candidates.items[q].size());
      for (size_t i = candidates.items.offset(q); const ItemIndex item : candidates.items[q]) {
        ranking.push_back({item, scores[i++]});
      }
      kernels::SortBest(queries[q].k, ranking);
      Continue(candidates.reserves[q], queries[q].k, ranking);
    }
    return rankings;
  }

  // The strongest stored path from the session, or else the session item most alike.
  Lead Explain(Session session, ItemIndex item) const override {
    const std::vector<ItemIndex> distinct =
        DistinctNewestFirst(Newest(session, kMaxEvents), kMaxEvents);
    const ItemGraph& graph = source_.graph();
    Lead lead = {session.back(), {}};
    float best = 0;
    float weight = 1;
    for (const ItemIndex source : distinct) {
      const std::optional<ItemGraph::Edge> edge = graph.FindEdge(source, item);
      if (edge && weight * edge->strength() > best) {
        best = weight * edge->strength();
        lead = {source, graph.Path(source, *edge)};
      }
      weight *= CandidateSource::kSourceDecay;
    }
    if (!lead.path.empty()) return lead;

    const ItemVectors& vectors = source_.first_stage().vectors();
    std::vector<float> cosines(distinct.size());
    kernels::DotProducts(vectors[item], vectors, distinct, cosines);
    return {distinct[std::ranges::max_element(cosines) - cosines.begin()], {}};
  }

 private:
  absl::StatusOr<std::vector<Ranking>> FirstStageAlone(std::span<const Query> queries) const {
    SPARE_ASSIGN_OR_RETURN(auto results, source_.first_stage().Retrieve(queries));
    std::vector<Ranking> rankings;
    rankings.reserve(results.size());
    for (FirstStage::Result& result : results) rankings.push_back(std::move(result.best));
    return rankings;
  }

  CandidateSource source_;
  std::unique_ptr<Ranker> ranker_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Model>> LoadSpare(Blobs& blobs, Device device) {
  SPARE_ASSIGN_OR_RETURN(CandidateSource source, CandidateSource::Take(blobs, device));
  SPARE_ASSIGN_OR_RETURN(std::unique_ptr<Ranker> ranker, Ranker::Take(blobs, device));
  return std::make_unique<SpareModel>(std::move(source), std::move(ranker));
}

}  // namespace spare
