#include <algorithm>

#include "core/status.h"
#include "models/nn/explanation.h"
#include "models/nn/one_stage_model.h"
#include "models/spare/candidates.h"
#include "models/spare/native_encoder.h"
#include "models/spare/ranker.h"
#include "models/spare/spare.h"
#include "search/kernels.h"

namespace spare {
namespace {

// Taken from a new item's log-odds. The ranker has never met one, and would let each pass for the
// typical item of its neighbours.
constexpr float kColdStartPenalty = 1;

class SpareModel : public Model {
 public:
  SpareModel(CandidateGenerator source, Ranker ranker)
      : source_(std::move(source)), ranker_(std::move(ranker)) {}

  absl::StatusOr<std::vector<Ranking>> Recommend(std::span<const Query> queries) const override {
    SPARE_ASSIGN_OR_RETURN(const Candidates candidates, source_.Gather(queries));
    SPARE_ASSIGN_OR_RETURN(const std::vector<float> scores, ranker_.Score(candidates.features));

    const size_t trained = vectors()->size();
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
    return FindExplanation(Newest(query.session, kMaxEvents), item, source_.graph(),
                           {*vectors(), query.new_items});
  }

  const ItemVectors* vectors() const override { return &source_.first_stage().vectors(); }

 private:
  CandidateGenerator source_;
  Ranker ranker_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Model>> LoadSpare(Blobs& blobs, Device device) {
  if (!Ranker::IsIn(blobs)) return LoadOneStage(blobs, device, MakeNativeEncoder);
  SPARE_ASSIGN_OR_RETURN(CandidateGenerator source, CandidateGenerator::Take(blobs, device));
  SPARE_ASSIGN_OR_RETURN(Ranker ranker, Ranker::Take(blobs));
  return std::make_unique<SpareModel>(std::move(source), std::move(ranker));
}

}  // namespace spare
