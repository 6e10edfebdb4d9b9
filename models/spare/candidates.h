#pragma once

#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/blobs.h"
#include "graph/item_graph.h"
#include "models/model.h"
#include "models/nn/retriever.h"
#include "models/spare/features.h"
#include "models/spare/item_statistics.h"

namespace spare {

// The items that the second stage ranks for a batch of queries.
struct Candidates {
  Rows<ItemIndex> items;           // A row for each query.
  std::vector<Features> features;  // One for each of items.values().

  // For each query, further items in first-stage order, if its k calls for them.
  std::vector<Ranking> reserves;
};

// Gathers candidates from the first stage, the session and the graph, and describes them. Training
// and serving both get their features here. Safe to call from several threads.
class CandidateGenerator {
 public:
  // The graph is searched from this many of a session's newest distinct items, each weighted this
  // much against the next newer.
  static constexpr size_t kSources = 10;
  static constexpr float kSourceDecay = 0.75F;

  // Writes all that Take reads besides the first stage. Its graph replaces the first stage's own.
  static void Save(const History& history, const LearnerOptions& options, Blobs& blobs);
  static absl::StatusOr<CandidateGenerator> Take(Blobs& blobs, Device device);

  // A query's candidates do not depend on its k, and their features not on whether its mask allows
  // the session's own items. Boosts change the candidates, and no feature.
  absl::StatusOr<Candidates> Gather(std::span<const Query> queries) const;

  const Retriever& first_stage() const { return *first_stage_; }
  const ItemGraph& graph() const { return graph_; }

 private:
  // `reference` is the ranking that the features compare items with.
  absl::Status Add(const Query& query, const Query& search, const Retriever::Result& found,
                   std::span<const ScoredItem> reference, Candidates& candidates) const;

  std::unique_ptr<Retriever> first_stage_;
  ItemGraph graph_;
  std::vector<ItemStatistics> statistics_;
};

}  // namespace spare
