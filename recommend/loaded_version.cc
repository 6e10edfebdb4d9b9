#include "recommend/loaded_version.h"

#include "core/status.h"
#include "models/popularity.h"
#include "models/registry.h"
#include "search/cluster_index.h"

namespace spare {
namespace {

constexpr std::string_view kListingBlob = "listing.pb";
constexpr std::string_view kListedAtBlob = "listing.time";

v1::GetModelResponse Describe(const store::v1::Manifest& manifest, size_t items, Device device) {
  const store::v1::Training& training = manifest.training();
  v1::GetModelResponse info;
  info.set_version(manifest.version());
  info.set_model(training.model());
  info.set_items(items);
  info.set_device(DeviceName(device));
  *info.mutable_trained_at() = training.trained_at();
  if (training.has_last_event_at()) *info.mutable_last_event_at() = training.last_event_at();
  *info.mutable_held_out() = training.held_out();
  return info;
}

}  // namespace

void LoadedVersion::Complete(const Catalog& catalog, const History& history, Blobs& blobs) {
  catalog.Save(history.items(), blobs);
  if (!blobs.contains(kPopularBlob)) SavePopular(history, kPopularRecency, blobs);
  PutArray<float>(kStandingBlob, Popularity(history, kLongTermRecency), blobs);
}

void LoadedVersion::SaveListing(const Catalog& listing, absl::Time time, Blobs& blobs) {
  listing.Save(listing.size(), blobs, kListingBlob);
  PutValue(kListedAtBlob, absl::ToUnixNanos(time), blobs);
}

absl::StatusOr<std::shared_ptr<const LoadedVersion>> LoadedVersion::Load(Version version,
                                                                         Device device) {
  Blobs& blobs = version.blobs;
  SPARE_ASSIGN_OR_RETURN(const Architecture* architecture,
                         FindArchitecture(version.manifest.training().model()));
  auto loaded = std::make_shared<LoadedVersion>();
  SPARE_ASSIGN_OR_RETURN(loaded->catalog, Catalog::Take(blobs));
  if (blobs.contains(kListingBlob)) {
    SPARE_ASSIGN_OR_RETURN(loaded->listing, Catalog::Take(blobs, kListingBlob));
    SPARE_ASSIGN_OR_RETURN(const int64_t time, TakeValue<int64_t>(kListedAtBlob, blobs));
    loaded->listed_at = absl::FromUnixNanos(time);
  }
  SPARE_ASSIGN_OR_RETURN(loaded->popular, TakeArray<ScoredItem>(kPopularBlob, blobs));
  for (ScoredItem& scored : loaded->popular) scored.score = LogOdds(scored.score);
  SPARE_ASSIGN_OR_RETURN(loaded->popularity, TakeArray<float>(kStandingBlob, blobs));
  const bool has_index = device == Device::kCpu && ClusterIndex::IsIn(blobs);
  SPARE_ASSIGN_OR_RETURN(loaded->model, architecture->load(blobs, device));
  loaded->collapse_repeats = version.manifest.training().collapse_repeats();
  loaded->info = Describe(version.manifest, loaded->catalog.size(),
                          architecture->is_baseline ? Device::kCpu : device);
  if (has_index) {
    loaded->probes = version.manifest.training().index().probes();
    loaded->info.set_index_recall(version.manifest.training().index().recall());
  }
  return loaded;
}

const ContentNeighbours& LoadedVersion::content_neighbours() const {
  std::call_once(once_, [&] {
    content_neighbours_ = std::make_unique<ContentNeighbours>(catalog, popularity);
  });
  return *content_neighbours_;
}

}  // namespace spare
