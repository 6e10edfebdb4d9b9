#pragma once

#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/item_graph.h"
#include "models/item_statistics.h"
#include "models/model.h"
#include "models/nn/retriever.h"
#include "models/spare/features.h"

namespace spare {

// The items that the second stage ranks for a batch of queries.
struct Candidates {
  Rows<ItemIndex> items;        // A row for each query.
  std::vector<float> features;  // A row of FeatureNames() for each of items.values().

  // For each query, further items in first-stage order, if its k calls for them.
  std::vector<Ranking> reserves;
};

// Gathers candidates from the first stage, the session, the graph and the items' content, and
// describes them. Training and serving both get their features here. Safe to call from several
// threads.
class CandidateGenerator {
 public:
  static constexpr size_t kFromGraph = 32;

  // The artifacts must outlive it. The ranker's network is not needed.
  static absl::StatusOr<CandidateGenerator> Make(const Artifacts& artifacts, Device device);

  // A query's candidates do not depend on its k, and their features not on whether its mask allows
  // the session's own items. Boosts change the candidates, and no feature.
  absl::StatusOr<Candidates> Gather(std::span<const Query> queries) const;

  const Retriever& retriever() const { return *retriever_; }
  const ItemGraph& graph() const { return *graph_; }

 private:
  // `reference` is the ranking that the features compare items with.
  absl::Status Add(const Query& query, const Query& search, const Retriever::Result& found,
                   std::span<const ScoredItem> reference, Candidates& candidates) const;

  std::unique_ptr<Retriever> retriever_;
  const ItemGraph* graph_ = nullptr;
  const ContentTable* content_ = nullptr;  // Null if the version has none.
  std::span<const ItemStatistics> statistics_;
};

}  // namespace spare
