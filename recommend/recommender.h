#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/catalog.h"
#include "core/sessions.h"
#include "models/model.h"
#include "recommend/call.h"
#include "spare/v1/recommender.pb.h"
#include "store/store.h"

namespace spare {

// Answers requests from one version. The server, `eval`, `recommend` and the trainer's check all
// come through here. Immutable, and safe to call from several threads.
class Recommender {
 public:
  // The most calls that are worth passing to Recommend at once.
  static constexpr size_t kBatchSize = 64;

  // Reads, verifies and self-tests a stored version.
  static absl::StatusOr<std::unique_ptr<Recommender>> Open(const Store& store,
                                                           std::string_view version, Device device);

  // Loads a model that a learner has just made from `history`, whose items `catalog` names.
  static absl::StatusOr<std::unique_ptr<Recommender>> OfLearned(std::string_view model, Blobs blobs,
                                                                const Catalog& catalog,
                                                                const History& history,
                                                                Device device);

  // Adds to a learner's blobs the others that a recommender reads.
  static void Complete(const Catalog& catalog, const History& history, Blobs& blobs);

  // Answers all of `calls` with one pass through the model, on this thread. A reply depends on its
  // own request only.
  void Recommend(std::span<Call> calls) const;

  absl::StatusOr<v1::BatchRecommendResponse> BatchRecommend(
      const v1::BatchRecommendRequest& batch) const;

  const v1::GetModelResponse& info() const { return info_; }

 private:
  struct Pending;

  static absl::StatusOr<std::unique_ptr<Recommender>> Load(Version version, Device device);

  absl::StatusOr<Pending> Prepare(Call& call) const;
  void Reply(const Pending& pending, Ranking ranking) const;
  void Explain(Session session, ItemIndex item, v1::RecommendedItem& reply) const;

  Catalog catalog_;
  Ranking popular_;
  bool collapse_repeats_ = false;
  std::unique_ptr<Model> model_;
  v1::GetModelResponse info_;
};

}  // namespace spare
