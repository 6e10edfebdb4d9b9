#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "catalog/inventory.h"
#include "models/model.h"
#include "models/shop/shop_model.h"
#include "recommend/live_trends.h"
#include "recommend/placements.h"
#include "recommend/rule_cache.h"
#include "recommend/version.h"
#include "spare/v1/recommender.pb.h"

namespace spare {

// One version, ready to serve, with one state of its items. The server, `eval`, `recommend` and the
// quality gate all answer from one of these. Immutable, and safe to call from several threads.
class Recommender {
 public:
  using Shared = std::shared_ptr<const Recommender>;

  // The most calls that are worth answering at once.
  static constexpr size_t kBatchSize = 64;

  // Reads, verifies and self-tests a stored version. With `exact`, any index is left out. Without a
  // `snapshot`, the version's own is used.
  static absl::StatusOr<Shared> Open(const Store& store, std::string_view name, Device device,
                                     bool exact = false,
                                     CatalogSnapshot::Shared snapshot = nullptr);

  // For a version that has just been learned. `inspect` is called first, while the search is exact
  // and there is no snapshot, which is how a self-test must be recorded and replayed: a later
  // program may treat those otherwise.
  static absl::StatusOr<Shared> Make(
      std::shared_ptr<Version> version, Device device,
      absl::FunctionRef<absl::Status(const Recommender&)> inspect = [](auto&) {
        return absl::OkStatus();
      });

  // The same version, with another catalogue, and no live state, placements or trends.
  Shared With(CatalogSnapshot::Shared snapshot) const;

  // The same version, with these items in these states. Each item may appear once.
  Shared With(std::span<const ItemState> states) const;

  // The same, with these placements and their blocked items. They must not be null.
  Shared With(Placements::Shared placements) const;

  // The same, with these counted into STRATEGY_TRENDING in place of any earlier ones.
  Shared With(const Trends& trends) const;

  // Decodes, answers and encodes, on this thread.
  absl::StatusOr<v1::BatchRecommendResponse> BatchRecommend(
      const v1::BatchRecommendRequest& batch) const;

  // Fills this thread's buffers and the libraries' caches, by asking about popular items.
  absl::Status WarmUp() const;

  v1::GetModelResponse Describe() const;
  const std::string& name() const { return version_->name; }
  Device device() const { return device_; }
  const Version& version() const { return *version_; }
  const Model& model() const { return *model_; }
  const ShopModel& shop() const { return *shop_; }
  const Inventory& inventory() const { return *inventory_; }
  RuleCache& rule_cache() const { return *rule_cache_; }
  const Placements::Shared& placements() const { return placements_; }  // Null if it has none.

  // All trained items by what the log says of their trend, and those that live events have raised.
  const Ranking& trained_trends() const;
  const Ranking& live_trends() const { return *live_trends_; }

 private:
  Recommender(std::shared_ptr<const Version> version, std::shared_ptr<const Model> model,
              std::shared_ptr<const ShopModel> shop, Device device,
              CatalogSnapshot::Shared snapshot);

  std::shared_ptr<Recommender> WithChangedItems(absl::FunctionRef<void(Inventory&)> change) const;

  std::shared_ptr<const Version> version_;  // The others point into it.
  std::shared_ptr<const Model> model_;
  std::shared_ptr<const ShopModel> shop_;
  Device device_;
  std::shared_ptr<const Inventory> inventory_;
  Placements::Shared placements_;
  std::shared_ptr<const Ranking> live_trends_ = std::make_shared<Ranking>();

  // It points into the inventory and the placements, so only copies that share those may share it.
  std::shared_ptr<RuleCache> rule_cache_ = std::make_shared<RuleCache>();
};

}  // namespace spare
