#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "catalog/inventory.h"
#include "recommend/call.h"
#include "recommend/loaded_version.h"

namespace spare {

// Answers requests from one version and one state of its items. The server, `eval`, `recommend` and
// the quality gate all come through here. Immutable, and safe to call from several threads.
class Recommender {
 public:
  using Shared = std::shared_ptr<const Recommender>;

  // The most calls that are worth answering at once.
  static constexpr size_t kBatchSize = 64;

  // Reads, verifies and self-tests a stored version. With `exact`, any index is left out.
  static absl::StatusOr<Shared> Open(const Store& store, std::string_view version, Device device,
                                     bool exact = false);

  // Loads a model that a learner has just made from `history`, whose items `catalog` names.
  static absl::StatusOr<Shared> OfLearned(std::string_view model, Blobs blobs,
                                          const Catalog& catalog, const History& history,
                                          Device device);

  explicit Recommender(std::shared_ptr<const LoadedVersion> version)
      : version_(std::move(version)), inventory_(*version_) {}

  // A model that has just been learned, with its item file's new products, and searching this many
  // clusters of any index. Open gives a version in this form.
  Shared AsServed(size_t probes) const;

  // The same version, with these items in these states. Each item may appear once.
  Shared With(std::span<const ItemState> states) const;

  // Answers each call from its own recommender, on this thread. Calls that have the same version
  // go through its model together, but a reply depends on its own request only. An error from the
  // checkpoint fails every call that is not finished.
  static void AnswerAll(std::span<Call> calls, Checkpoint checkpoint = NeverStop);

  // The same, with this as every call's recommender.
  void Recommend(std::span<Call> calls) const;

  absl::StatusOr<v1::BatchRecommendResponse> BatchRecommend(
      const v1::BatchRecommendRequest& batch) const;

  // Fills this thread's buffers and the libraries' caches, by asking about popular items.
  absl::Status WarmUp() const;

  v1::GetModelResponse Describe() const;
  const std::string& name() const { return version_->info.version(); }
  const LoadedVersion& version() const { return *version_; }
  const Inventory& inventory() const { return inventory_; }

 private:
  std::shared_ptr<const LoadedVersion> version_;
  Inventory inventory_;
  size_t probes_ = 0;
};

}  // namespace spare
