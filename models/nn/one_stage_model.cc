#include "models/nn/one_stage_model.h"

#include "core/status.h"
#include "models/nn/explanation.h"

namespace spare {
namespace {

class OneStageModel : public Model {
 public:
  OneStageModel(std::unique_ptr<Retriever> stage, ItemGraph graph)
      : stage_(std::move(stage)), graph_(std::move(graph)) {}

  absl::StatusOr<std::vector<Ranking>> Recommend(std::span<const Query> queries) const override {
    SPARE_ASSIGN_OR_RETURN(auto results, stage_->Retrieve(queries));
    std::vector<Ranking> rankings;
    rankings.reserve(results.size());
    for (size_t q = 0; q < queries.size(); ++q) {
      SPARE_ASSIGN_OR_RETURN(const Ranking fresh,
                             Retriever::RetrieveNew(queries[q], results[q], queries[q].k));
      Ranking& ranking = rankings.emplace_back();
      std::ranges::merge(results[q].best, fresh, std::back_inserter(ranking), BestFirst());
      ranking.resize(std::min(ranking.size(), queries[q].k));
    }
    return rankings;
  }

  Explanation Explain(const Query& query, ItemIndex item) const override {
    return FindExplanation(Newest(query.session, stage_->events()), item, graph_,
                           {*vectors(), query.new_items});
  }

  const ItemVectors* vectors() const override { return &stage_->vectors(); }

 private:
  std::unique_ptr<Retriever> stage_;
  ItemGraph graph_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Model>> LoadOneStage(Blobs& blobs, Device device,
                                                    MakeTwin make_twin) {
  SPARE_ASSIGN_OR_RETURN(auto stage, Retriever::Take(blobs, device, make_twin));
  ItemGraph graph;
  if (ItemGraph::IsIn(blobs)) {
    SPARE_ASSIGN_OR_RETURN(graph, ItemGraph::Take(blobs));
  }
  return std::make_unique<OneStageModel>(std::move(stage), std::move(graph));
}

}  // namespace spare
