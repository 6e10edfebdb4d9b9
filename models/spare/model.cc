#include <algorithm>
#include <cmath>

#include "core/status.h"
#include "models/nn/explanation.h"
#include "models/nn/one_stage_model.h"
#include "models/nn/ranker.h"
#include "models/spare/candidates.h"
#include "models/spare/cold_start.h"
#include "models/spare/native_encoder.h"
#include "models/spare/spare.h"
#include "search/kernels.h"

namespace spare {
namespace {

// What is taken from a new item's log-odds. A ranker that has never met one would let each pass for
// the typical item of its content neighbours. One that has met some knows what they are worth, as
// long as there are not many more than it met: a shop's new items share only so much interest.
float ColdStartPenalty(bool has_met_new_items, const Query& query, size_t trained) {
  if (!has_met_new_items) return 1;
  const float usual = 3 * ColdStartSimulation::kShare * static_cast<float>(trained);
  const float count = query.new_items == nullptr ? 0 : static_cast<float>(query.new_items->size());
  return std::log(std::max(count / std::max(usual, 20.0F), 1.0F));
}

class SpareModel : public Model {
 public:
  SpareModel(CandidateGenerator generator, Ranker ranker, bool has_met_new_items)
      : generator_(std::move(generator)),
        ranker_(std::move(ranker)),
        has_met_new_items_(has_met_new_items) {}

  absl::StatusOr<std::vector<Ranking>> Recommend(std::span<const Query> queries) const override {
    SPARE_ASSIGN_OR_RETURN(const Candidates candidates, generator_.Gather(queries));
    SPARE_ASSIGN_OR_RETURN(const std::vector<float> scores, ranker_.Score(candidates.features));

    const size_t trained = generator_.retriever().vectors().size();
    std::vector<Ranking> rankings(queries.size());
    for (size_t q = 0; q < queries.size(); ++q) {
      Ranking& ranking = rankings[q];
      const float penalty = ColdStartPenalty(has_met_new_items_, queries[q], trained);
      ranking.reserve(candidates.items[q].size());
      for (size_t i = candidates.items.offset(q); const ItemIndex item : candidates.items[q]) {
        const float score = scores[i++] - (item < trained ? 0 : penalty);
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
  bool has_met_new_items_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Model>> MakeSpareModel(const Artifacts& artifacts, Device device) {
  if (!artifacts.ranker) return MakeOneStageModel(artifacts, device, MakeNativeEncoder);
  SPARE_ASSIGN_OR_RETURN(CandidateGenerator generator, CandidateGenerator::Make(artifacts, device));
  SPARE_ASSIGN_OR_RETURN(Ranker ranker, Ranker::Make(*artifacts.ranker, FeatureNames()));
  return std::make_unique<SpareModel>(std::move(generator), std::move(ranker),
                                      artifacts.content.has_value());
}

}  // namespace spare
