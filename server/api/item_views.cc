#include "server/api/item_views.h"

#include <algorithm>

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
  response.set_blocked(inventory.IsBlocked(*item));
  response.set_trained(!inventory.IsNew(inventory.variants().Representative(*item)));
  response.set_parent_id(inventory.ParentId(*item));
  for (const auto& [name, column] : inventory.NamedColumns()) {
    if (const std::string_view text = column->Text(*item); !text.empty())
      (*response.mutable_attributes())[name] = text;
  }
  return absl::OkStatus();
}

// A token is VERSION/TRAINED/ID: how many trained items, and which new one, came last. New items go
// by id, since each replica numbers them in its own order.
absl::Status ViewPage(const Recommender& recommender, const v1::ListItemsRequest& request,
                      v1::ListItemsResponse& response) {
  // Even of the longest ids, it fits a client's default limit of 4 MiB.
  constexpr size_t kPageItems = 3000;
  const Inventory& inventory = recommender.inventory();
  const std::string prefix = recommender.name() + "/";
  std::string_view last;
  ItemIndex item = 0;
  if (std::string_view token = request.page_token(); !token.empty()) {
    if (!absl::ConsumePrefix(&token, prefix))
      return absl::AbortedError("page_token is not of the current version; start again");
    const size_t slash = token.find('/');
    if (slash == std::string_view::npos || !absl::SimpleAtoi(token.substr(0, slash), &item) ||
        item < 0)
      return BadInput("page_token is not one that the server gave");
    last = token.substr(slash + 1);
  }
  const auto is_wanted = [&](ItemIndex each) {
    return !request.available_only() || inventory.IsAvailable(each);
  };
  const size_t trained = recommender.version().items.size();
  for (; item < trained && response.item_ids().size() < kPageItems; ++item) {
    if (is_wanted(item)) response.add_item_ids(inventory.id(item));
  }

  std::vector<std::string_view> later;
  for (ItemIndex next = inventory.new_items().first(); item >= trained && next < inventory.end();
       ++next) {
    if (is_wanted(next) && inventory.id(next) > last) later.push_back(inventory.id(next));
  }
  const size_t taken = std::min(later.size(), kPageItems - response.item_ids().size());
  std::ranges::partial_sort(later, later.begin() + taken);
  for (size_t i = 0; i < taken; ++i) response.add_item_ids(last = later[i]);
  if (item < trained || taken < later.size())
    response.set_next_page_token(absl::StrCat(prefix, item, "/", last));
  return absl::OkStatus();
}

}  // namespace spare
