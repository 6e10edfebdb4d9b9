#include "recommend/recommender.h"

#include <algorithm>

#include "core/status.h"
#include "models/registry.h"
#include "recommend/limits.h"
#include "recommend/pipeline.h"
#include "recommend/reply.h"
#include "recommend/self_test.h"
#include "recommend/strategies.h"

namespace spare {

Recommender::Recommender(std::shared_ptr<const Version> version, std::shared_ptr<const Model> model,
                         std::shared_ptr<const ShopModel> shop, Device device,
                         CatalogSnapshot::Shared snapshot)
    : version_(std::move(version)),
      model_(std::move(model)),
      shop_(std::move(shop)),
      device_(device),
      inventory_(std::make_shared<Inventory>(version_->items, version_->long_term_popularity,
                                             version_->artifacts.vectors(), std::move(snapshot))) {}

absl::StatusOr<Recommender::Shared> Recommender::Open(const Store& store, std::string_view name,
                                                      Device device, bool exact,
                                                      CatalogSnapshot::Shared snapshot) {
  const auto wanted = [&](std::string_view component) {
    return component != "sessions" && (component != "snapshot" || snapshot == nullptr) &&
           (component != "neighbour_lists" || (!exact && device == Device::kCpu));
  };
  SPARE_ASSIGN_OR_RETURN(Version version, ReadVersion(store, name, wanted));
  if (snapshot != nullptr) version.snapshot = nullptr;
  auto recommender =
      Make(std::make_shared<Version>(std::move(version)), device,
           [](const Recommender& made) { return RunSelfTest(made.version().self_test, made); });
  SPARE_RETURN_IF_ERROR(WithContext(recommender.status(), absl::StrCat("version ", name)));
  return snapshot == nullptr ? *recommender : (*recommender)->With(std::move(snapshot));
}

absl::StatusOr<Recommender::Shared> Recommender::Make(
    std::shared_ptr<Version> version, Device device,
    absl::FunctionRef<absl::Status(const Recommender&)> inspect) {
  SPARE_ASSIGN_OR_RETURN(const Architecture* architecture,
                         FindArchitecture(version->training.model()));
  SPARE_ASSIGN_OR_RETURN(auto model, architecture->make_model(version->artifacts, device));
  SPARE_ASSIGN_OR_RETURN(ShopModel shop, ShopModel::Make(version->artifacts));
  std::optional<RetrieverArtifacts>& retriever = version->artifacts.retriever;
  NeighbourLists* const lists = retriever && retriever->lists ? &*retriever->lists : nullptr;
  const Shared recommender(new Recommender(
      std::move(version), std::move(model), std::make_shared<ShopModel>(std::move(shop)),
      architecture->is_baseline ? Device::kCpu : device, nullptr));

  const auto width = lists == nullptr ? std::nullopt : std::exchange(lists->width, std::nullopt);
  SPARE_RETURN_IF_ERROR(inspect(*recommender));
  if (lists != nullptr) lists->width = width;
  const CatalogSnapshot::Shared& own = recommender->version_->snapshot;
  return own == nullptr ? recommender : recommender->With(own);
}

Recommender::Shared Recommender::With(CatalogSnapshot::Shared snapshot) const {
  return Shared(new Recommender(version_, model_, shop_, device_, std::move(snapshot)));
}

std::shared_ptr<Recommender> Recommender::WithChangedItems(
    absl::FunctionRef<void(Inventory&)> change) const {
  auto inventory = std::make_shared<Inventory>(*inventory_);
  change(*inventory);
  auto changed = std::make_shared<Recommender>(*this);
  changed->inventory_ = std::move(inventory);
  changed->rule_cache_ = std::make_shared<RuleCache>();
  return changed;
}

Recommender::Shared Recommender::With(std::span<const ItemState> states) const {
  return WithChangedItems([&](Inventory& inventory) { inventory.Set(states); });
}

Recommender::Shared Recommender::With(Placements::Shared placements) const {
  auto changed =
      WithChangedItems([&](Inventory& inventory) { inventory.Block(placements->blocked()); });
  changed->placements_ = std::move(placements);
  return changed;
}

Recommender::Shared Recommender::With(const Trends& trends) const {
  auto changed = std::make_shared<Recommender>(*this);
  changed->live_trends_ =
      std::make_shared<Ranking>(CombineTrends(trends, trained_trends(), *inventory_));
  return changed;
}

const Ranking& Recommender::trained_trends() const {
  const Artifacts& artifacts = version_->artifacts;
  return artifacts.trending.empty() ? artifacts.popular : artifacts.trending;
}

absl::StatusOr<v1::BatchRecommendResponse> Recommender::BatchRecommend(
    const v1::BatchRecommendRequest& batch) const {
  SPARE_RETURN_IF_ERROR(CheckLimits(batch));
  std::vector<Call> calls;
  calls.reserve(batch.requests().size());
  std::vector<Call*> waiting;
  for (const v1::RecommendRequest& request : batch.requests()) {
    waiting.push_back(&calls.emplace_back(Decode(request, placements_.get()), this));
    if (waiting.size() == kBatchSize) Answer(std::exchange(waiting, {}));
  }
  Answer(waiting);
  v1::BatchRecommendResponse results;
  for (const Call& call : calls)
    SPARE_RETURN_IF_ERROR(Encode(call, NeverStop, *results.add_results()));
  return results;
}

absl::Status Recommender::WarmUp() const {
  const Ranking& popular = version_->artifacts.popular;
  Request request = {.k = kDefaultK};
  for (size_t i = 0; i < std::min<size_t>(popular.size(), 10); ++i)
    request.session.push_back({inventory_->id(popular[i].item)});
  for (size_t size = 1; size <= kBatchSize; size *= 4) {
    std::vector<Call> calls(size, Call(request, this));
    Answer(PointersTo(calls));
    SPARE_RETURN_IF_ERROR(calls.front().status);
  }
  return absl::OkStatus();
}

v1::GetModelResponse Recommender::Describe() const {
  const store::v1::Training& training = version_->training;
  v1::GetModelResponse info;
  info.set_version(name());
  info.set_model(training.model());
  info.set_items(version_->items.size());
  info.set_device(DeviceName(device_));
  *info.mutable_trained_at() = training.trained_at();
  if (training.has_last_event_at()) *info.mutable_last_event_at() = training.last_event_at();
  *info.mutable_held_out() = training.held_out();
  if (const auto& retriever = version_->artifacts.retriever; retriever && retriever->lists)
    info.set_index_recall(training.index().recall());
  for (const auto& [attribute, column] : inventory_->NamedColumns()) info.add_attributes(attribute);
  for (const v1::Strategy strategy : Strategies()) {
    v1::StrategyInfo& own = *info.add_strategies();
    const auto stored =
        std::ranges::find(training.strategies(), strategy, &v1::StrategyInfo::strategy);
    if (stored != training.strategies().end()) own = *stored;
    own.set_strategy(strategy);
    own.set_fallback(FallbackOf(strategy, version_->artifacts));
  }
  if (inventory_->snapshot() != nullptr) info.set_catalog(inventory_->snapshot()->name);
  if (placements_ == nullptr) return info;
  for (const v1::Placement& placement : placements_->file().placements()) {
    v1::PlacementInfo& own = *info.add_placements();
    own.set_name(placement.name());
    own.set_experiment(placement.experiment().name());
    for (const v1::Placement& arm : placement.experiment().arms()) own.add_arms(arm.name());
  }
  return info;
}

}  // namespace spare
