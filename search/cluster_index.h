#pragma once

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/blobs.h"
#include "core/rows.h"
#include "search/scorer.h"

namespace spare {

// The items in clusters of like direction, so that a search can pass over all but the nearest.
struct ClusterIndex {
  // Spherical k-means. `vectors` must be finite and not empty. The result does not depend on
  // `threads`.
  static ClusterIndex Build(const ItemVectors& vectors, uint32_t seed, int threads);

  void Save(Blobs& blobs) const;
  static bool IsBlob(std::string_view name) { return name.starts_with("index."); }
  static bool IsIn(const Blobs& blobs) { return blobs.contains("index.centres.f32"); }
  static absl::StatusOr<ClusterIndex> Take(Blobs& blobs);

  ItemVectors centres;
  Rows<ItemIndex> members;  // Of each centre.
};

// Searches as many clusters as a query's `probes` says, and more if its k or its mask calls for it.
// A query with a narrow mask, or with boosts, gets the exact scan. `vectors` must outlive it.
std::unique_ptr<Scorer> MakeIndexScorer(const ItemVectors& vectors, ClusterIndex index);

}  // namespace spare
