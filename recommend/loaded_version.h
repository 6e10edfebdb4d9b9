#pragma once

#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "catalog/content_neighbours.h"
#include "core/catalog.h"
#include "core/sessions.h"
#include "models/model.h"
#include "spare/v1/recommender.pb.h"
#include "storage/versions/store.h"

namespace spare {

// A version in memory, as its trainer left it. Safe to read from several threads.
class LoadedVersion {
 public:
  // Adds to a learner's blobs the others that Load reads.
  static void Complete(const Catalog& catalog, const History& history, Blobs& blobs);

  // Adds what an item file that was saved at `time` said beyond the catalogue: see EventLog.
  static void SaveListing(const Catalog& listing, absl::Time time, Blobs& blobs);

  static absl::StatusOr<std::shared_ptr<const LoadedVersion>> Load(Version version, Device device);

  // Whether it was trained on the item, or its item file lists it.
  bool Knows(std::string_view id) const { return catalog.Find(id) || listing.Find(id); }

  // Built at the first call, since many shops have no new items.
  const ContentNeighbours& content_neighbours() const;

  Catalog catalog;  // The trained items.
  Catalog listing;
  absl::Time listed_at = absl::InfinitePast();
  Ranking popular;  // All trained items, scored by log-odds.
  std::vector<float> popularity;
  bool collapse_repeats = false;
  size_t probes = 0;  // 0 if no index was loaded.
  std::unique_ptr<Model> model;
  v1::GetModelResponse info;

 private:
  mutable std::once_flag once_;
  mutable std::unique_ptr<ContentNeighbours> content_neighbours_;
};

}  // namespace spare
