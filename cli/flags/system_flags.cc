#include "cli/flags/system_flags.h"

#include <memory>

#include "catalog/snapshot_store.h"
#include "cli/client/client.h"
#include "cli/flags/shared_flags.h"
#include "core/status.h"
#include "recommend/placement_store.h"
#include "recommend/recommender.h"

namespace spare {
namespace {

absl::StatusOr<SystemUnderTest::Parents> AskParents(const Client& client, const Catalog& catalog) {
  constexpr size_t kAtOnce = 1000;
  SystemUnderTest::Parents parents;
  for (ItemIndex item = 0; item < catalog.size();) {
    v1::RankRequest request;
    while (item < catalog.size() && request.item_ids().size() < kAtOnce)
      request.add_item_ids(catalog.id(item++));
    SPARE_ASSIGN_OR_RETURN(const v1::RankResponse reply, client.Rank(request));
    for (const v1::RecommendedItem& ranked : reply.items()) {
      if (!ranked.parent_id().empty()) parents[ranked.item_id()] = ranked.parent_id();
    }
  }
  return parents;
}

}  // namespace

std::vector<Flag> SystemFlags::With(const std::vector<Flag>& others) {
  std::vector<Flag> flags = {
      {"--store", &store, "Load the model from this folder of versions, or s3://BUCKET/PREFIX"},
      {"--model-version", &version,
       "A version other than the current one: a stored one, or a server's canary"},
      DeviceFlag(device),
      ExactFlag(exact),
  };
  flags.insert(flags.end(), others.begin(), others.end());
  return client.With(WithStateFlags(state, flags), /*required=*/false);
}

absl::StatusOr<SystemUnderTest> SystemFlags::Open(bool one_version) const {
  if (!client.server.empty()) {
    SPARE_ASSIGN_OR_RETURN(const auto connected, client.Connect());
    SPARE_ASSIGN_OR_RETURN(const v1::GetModelResponse info, connected->GetModel(version));
    const std::string name = one_version ? info.version() : version;
    return SystemUnderTest{
        info,
        [connected, name](v1::BatchRecommendRequest batch) {
          for (v1::RecommendRequest& request : *batch.mutable_requests())
            request.set_model_version(name);
          return connected->BatchRecommend(batch);
        },
        [connected](const Catalog& catalog) { return AskParents(*connected, catalog); }};
  }
  if (store.empty()) return BadInput("--store or --server is required; see --help");
  SPARE_ASSIGN_OR_RETURN(const Device chosen, ChooseDevice(device));
  const Store versions(store);
  SPARE_ASSIGN_OR_RETURN(const std::string name, VersionOrCurrent(versions, version));
  SPARE_ASSIGN_OR_RETURN(auto recommender, OpenAsServed(versions, name, state, chosen, exact));
  SPARE_ASSIGN_OR_RETURN(auto placements, ReadCurrentPlacements(versions.ForPlacements()));
  return SystemOf(placements == nullptr ? recommender : recommender->With(std::move(placements)));
}

absl::StatusOr<Recommender::Shared> OpenAsServed(const Store& store, std::string_view version,
                                                 const StateOptions& state, Device device,
                                                 bool exact) {
  SPARE_ASSIGN_OR_RETURN(auto snapshot, ReadCurrentSnapshot(store.Snapshots()));
  SPARE_ASSIGN_OR_RETURN(auto recommender,
                         Recommender::Open(store, version, device, exact, std::move(snapshot)));
  SPARE_ASSIGN_OR_RETURN(const auto live, OpenState(store, state, StateAccess::kPeek));
  SPARE_RETURN_IF_ERROR(live->CatchUp().status());
  SPARE_ASSIGN_OR_RETURN(const std::vector<ItemState> states, live->GetAll());
  return recommender->With(states);
}

}  // namespace spare
