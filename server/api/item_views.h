#pragma once

#include "absl/status/status.h"
#include "recommend/recommender.h"
#include "spare/v1/catalog.pb.h"

// The replies of GetItem and ListItems.
namespace spare {

absl::Status ViewItem(const Recommender& recommender, const v1::GetItemRequest& request,
                      v1::GetItemResponse& response);
absl::Status ViewPage(const Recommender& recommender, const v1::ListItemsRequest& request,
                      v1::ListItemsResponse& response);

}  // namespace spare
