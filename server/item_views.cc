#include "server/item_views.h"

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "core/status.h"
#include "core/text.h"

namespace spare {

absl::Status ViewItem(const Recommender& recommender, const v1::GetItemRequest& request,
                      v1::GetItemResponse& response) {
  const std::string& id = request.item_id();
  if (id.empty() || id.size() > kMaxIdBytes)
    return BadInput("item_id needs from 1 to ", kMaxIdBytes, " bytes");
  const Inventory& inventory = recommender.inventory();
  const std::optional<ItemIndex> item = inventory.Find(id);
  if (!item) return absl::NotFoundError("there is no item " + Quoted(id));
  response.set_item_id(id);
  response.set_available(inventory.IsAvailable(*item));
  response.set_trained(!inventory.IsNew(*item));
  for (const auto& [name, text] : inventory.AttributesOf(*item))
    (*response.mutable_attributes())[name] = text;
  return absl::OkStatus();
}

absl::Status ViewPage(const Recommender& recommender, const v1::ListItemsRequest& request,
                      v1::ListItemsResponse& response) {
  constexpr int kPageItems =
      3000;  // Even of the longest ids, it fits a client's default limit of 4 MiB.
  const Inventory& inventory = recommender.inventory();
  const std::string prefix = recommender.name() + "/";
  ItemIndex item = 0;
  if (std::string_view token = request.page_token(); !token.empty()) {
    if (!absl::ConsumePrefix(&token, prefix))
      return absl::AbortedError("page_token is not of the current version; start again");
    if (!absl::SimpleAtoi(token, &item) || item < 0)
      return BadInput("page_token is not one that the server gave");
  }
  for (; item < inventory.end() && response.item_ids().size() < kPageItems; ++item) {
    if (item < recommender.version().catalog.size() || inventory.IsNew(item))
      response.add_item_ids(inventory.id(item));
  }
  if (item < inventory.end()) response.set_next_page_token(absl::StrCat(prefix, item));
  return absl::OkStatus();
}

}  // namespace spare
