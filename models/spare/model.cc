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
//
// Near that worth, overall accuracy hardly depends on the penalty, so it can choose whom to favour.
// Words let the ranker find the shoppers for a new item, and so proven items get the benefit of the
// doubt. With only a category to go by, a new item must be shown a little more to be tried at all.
float ColdStartPenalty(const ContentTable* content, const Query& query, size_t trained) {
  if (content == nullptr) return 1;
  const bool is_described =
      !content->items.words.values().empty() || !content->items.embeddings.values.empty();
  const float usual = 3 * ColdStartSimulation::kShare * static_cast<float>(trained);
  const float count = query.new_items == nullptr ? 0 : static_cast<float>(query.new_items->size());
  return (is_described ? 0.25F : -0.25F) + std::log(std::max(count / std::max(usual, 20.0F), 1.0F));
}

class SpareModel : public Model {
 public:
  SpareModel(CandidateGenerator generator, Ranker ranker, const ContentTable* content)
      : generator_(std::move(generator)), ranker_(std::move(ranker)), content_(content) {}

  absl::StatusOr<std::vector<Ranking>> Recommend(std::span<const Query> queries) const override {
    SPARE_ASSIGN_OR_RETURN(const Candidates candidates, generator_.Gather(queries));
    SPARE_ASSIGN_OR_RETURN(const std::vector<float> scores, ranker_.Score(candidates.features));

    const size_t trained = generator_.retriever().vectors().size();
    std::vector<Ranking> rankings(queries.size());
    for (size_t q = 0; q < queries.size(); ++q) {
      Ranking& ranking = rankings[q];
      const float penalty = ColdStartPenalty(content_, queries[q], trained);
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
  const ContentTable* content_;  // Null if the ranker has met no new items.
};

}  // namespace

absl::StatusOr<std::unique_ptr<Model>> MakeSpareModel(const Artifacts& artifacts, Device device) {
  if (!artifacts.ranker) return MakeOneStageModel(artifacts, device, MakeNativeEncoder);
  SPARE_ASSIGN_OR_RETURN(CandidateGenerator generator, CandidateGenerator::Make(artifacts, device));
  SPARE_ASSIGN_OR_RETURN(Ranker ranker, Ranker::Make(*artifacts.ranker, FeatureNames()));
  return std::make_unique<SpareModel>(std::move(generator), std::move(ranker),
                                      artifacts.content ? &*artifacts.content : nullptr);
}

}  // namespace spare
