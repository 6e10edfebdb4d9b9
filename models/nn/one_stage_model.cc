#include "models/nn/one_stage_model.h"

#include "core/status.h"
#include "models/nn/explanation.h"

namespace spare {
namespace {

class OneStageModel : public Model {
 public:
  OneStageModel(std::unique_ptr<Retriever> retriever, const ItemGraph& graph)
      : retriever_(std::move(retriever)), graph_(graph) {}

  absl::StatusOr<std::vector<Ranking>> Recommend(std::span<const Query> queries) const override {
    SPARE_ASSIGN_OR_RETURN(auto results, retriever_->Retrieve(queries));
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
    return FindExplanation(Newest(query.session, retriever_->events()), item, graph_,
                           {retriever_->vectors(), query.new_items});
  }

 private:
  std::unique_ptr<Retriever> retriever_;
  const ItemGraph& graph_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Model>> MakeOneStageModel(const Artifacts& artifacts, Device device,
                                                         MakeEncoder make_encoder) {
  static const ItemGraph kNoGraph;
  if (!artifacts.retriever) return MissingComponent();
  SPARE_ASSIGN_OR_RETURN(auto retriever,
                         Retriever::Make(*artifacts.retriever, device, make_encoder));
  return std::make_unique<OneStageModel>(std::move(retriever),
                                         artifacts.graph ? *artifacts.graph : kNoGraph);
}

}  // namespace spare
