#include "recommend/version.h"

#include <numeric>

#include "models/popularity.h"
#include "models/trending.h"

namespace spare {

Version Version::Of(std::string_view model, Artifacts artifacts, const Catalog& catalog,
                    const History& history) {
  Version version = {.artifacts = std::move(artifacts)};
  version.training.set_model(model);
  if (version.artifacts.popular.empty())
    version.artifacts.popular = RankByPopularity(history, kPopularRecency);
  if (!history.view(0).times.empty())
    version.artifacts.trending = RankByTrend(history, history.items());
  std::vector<ItemIndex> known(history.items());
  std::iota(known.begin(), known.end(), 0);
  version.items = catalog.Select(known);
  version.long_term_popularity = Popularity(history, kLongTermRecency);
  return version;
}

bool IsOfItems(std::string_view component) {
  return component == "catalog" || component == "snapshot" || component == "listing";
}

absl::StatusOr<Version> ReadTrainingData(const Store& store, std::string_view name) {
  absl::StatusOr<Version> version = ReadVersion(store, name, [](std::string_view component) {
    return IsOfItems(component) || component == "sessions";
  });
  if (version.ok() && version->snapshot != nullptr) version->snapshot->Describe(version->items);
  return version;
}

}  // namespace spare
