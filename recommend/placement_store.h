#pragma once

#include "absl/status/statusor.h"
#include "recommend/placements.h"
#include "storage/versions/store.h"

// The placements in a store. Each file is a version of Store::ForPlacements(), which these take.
namespace spare {

absl::StatusOr<Placements::Shared> ReadPlacements(const Store& files, std::string_view name);

// Null if none have been stored. It returns `known`, without reading them, if those are current.
absl::StatusOr<Placements::Shared> ReadCurrentPlacements(const Store& files,
                                                         const Placements::Shared& known = nullptr);

// Makes them current, and returns their name.
absl::StatusOr<std::string> WritePlacements(const Store& files, const Placements& placements);

}  // namespace spare
