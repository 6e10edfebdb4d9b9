#include <algorithm>

#include "core/status.h"
#include "models/nn/explanation.h"
#include "models/nn/one_stage_model.h"
#include "models/nn/ranker.h"
#include "models/spare/candidates.h"
#include "models/spare/native_encoder.h"
#include "models/spare/spare.h"
#include "search/kernels.h"

namespace spare {
namespace {

// Taken from a new item's log-odds. The ranker has never met one, and would let each pass for the
// typical item of its content neighbours.
constexpr float kColdStartPenalty = 1;

class SpareModel : public Model {
 public:
  SpareModel(CandidateGenerator generator, Ranker ranker)
      : generator_(std::move(generator)), ranker_(std::move(ranker)) {}

  absl::StatusOr<std::vector<Ranking>> Recommend(std::span<const Query> queries) const override {
    SPARE_ASSIGN_OR_RETURN(const Candidates candidates, generator_.Gather(queries));
    SPARE_ASSIGN_OR_RETURN(const std::vector<float> scores, ranker_.Score(candidates.features));

    const size_t trained = generator_.retriever().vectors().size();
    std::vector<Ranking> rankings(queries.size());
    for (size_t q = 0; q < queries.size(); ++q) {
      Ranking& ranking = rankings[q];
      ranking.reserve(candidates.items[q].size());
      for (size_t i = candidates.items.offset(q); const ItemIndex item : candidates.items[q]) {
        const float score = scores[i++] - (item < trained ? 0 : kColdStartPenalty);
        ranking.push_back({item, Boosted({item, score}, queries[q].boosts)});
      }
      kernels::SortBest(queries[q].k, ranking);
      Continue(candidates.reserves[q], queries[q].k, ranking);
    }
    return rankings;
  }

  Explanation Explain(const Query& query, ItemIndex item) const override {
    return FindExplanation(Newest(query.session, kMaxEvents), item, generator_.graph(),
                           {generator_.retriever().vectors(), query.new_items});
  }

 private:
  CandidateGenerator generator_;
  Ranker ranker_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Model>> MakeSpareModel(const Artifacts& artifacts, Device device) {
  if (!artifacts.ranker) return MakeOneStageModel(artifacts, device, MakeNativeEncoder);
  SPARE_ASSIGN_OR_RETURN(CandidateGenerator generator, CandidateGenerator::Make(artifacts, device));
  SPARE_ASSIGN_OR_RETURN(Ranker ranker, Ranker::Make(*artifacts.ranker, FeatureNames()));
  return std::make_unique<SpareModel>(std::move(generator), std::move(ranker));
}

}  // namespace spare
