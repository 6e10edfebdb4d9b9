#pragma once

#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "recommend/recommender.h"
#include "spare/v1/recommender.pb.h"

namespace spare {

// Anything that recommends: a loaded version, or a server. `ask` is called from several threads.
struct SystemUnderTest {
  v1::GetModelResponse info;
  std::function<absl::StatusOr<v1::BatchRecommendResponse>(const v1::BatchRecommendRequest&)> ask;

  // The parent of each of these items that is a variant.
  using Parents = absl::flat_hash_map<std::string, std::string>;
  std::function<absl::StatusOr<Parents>(const Catalog&)> parents_of;

  absl::StatusOr<v1::RecommendResponse> AskOne(const v1::RecommendRequest& request) const;

  // The attribute that holds what people call an item, or nothing if there is none.
  std::string NameAttribute() const;
};

SystemUnderTest SystemOf(std::shared_ptr<const Recommender> recommender);

// The id of a variant's parent, or else its own.
inline const std::string& ProductOf(const v1::RecommendedItem& item) {
  return item.parent_id().empty() ? item.item_id() : item.parent_id();
}

// OK if `result` holds a reply.
absl::Status StatusOf(const v1::RecommendResult& result);

}  // namespace spare
