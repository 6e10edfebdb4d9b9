#include "recommend/item_search.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "catalog/words.h"
#include "core/status.h"
#include "recommend/limits.h"
#include "recommend/reply.h"

namespace spare {
namespace {

class Matcher {
 public:
  Matcher(std::string_view query, const Inventory& inventory) : inventory_(inventory) {
    ForEachWord(query, [&](std::string_view word) {
      words_.emplace_back(word);
      return true;
    });
    if (words_.empty())
      words_.emplace_back(absl::StripAsciiWhitespace(query));  // Only punctuation.
    for (const char* name : {"name", "title", "brand", "category"}) {
      if (const AttributeColumn* column = inventory.FindColumn(name)) columns_.push_back(column);
    }
  }

  // Whether each of the query's words is part of the item's id or of one of those attributes.
  bool Matches(ItemIndex item) {
    text_ = inventory_.id(item);
    for (const AttributeColumn* column : columns_) absl::StrAppend(&text_, " ", column->Text(item));
    if (!std::ranges::all_of(text_, absl::ascii_isascii)) {
      ForEachWord(std::exchange(text_, ""), [&](std::string_view word) {
        absl::StrAppend(&text_, word, " ");
        return true;
      });
    }
    absl::AsciiStrToLower(&text_);
    return std::ranges::all_of(words_, [&](auto& word) { return absl::StrContains(text_, word); });
  }

 private:
  const Inventory& inventory_;
  std::vector<std::string> words_;
  std::vector<const AttributeColumn*> columns_;
  std::string text_;
};

}  // namespace

absl::StatusOr<v1::SearchItemsResponse> SearchItems(const Recommender& recommender,
                                                    const v1::SearchItemsRequest& request,
                                                    Checkpoint checkpoint) {
  SPARE_RETURN_IF_ERROR(CheckLimits(request));
  const Inventory& inventory = recommender.inventory();
  Call call(Request(), &recommender);
  for (const std::string_view name : request.return_attributes()) {
    SPARE_ASSIGN_OR_RETURN(const AttributeColumn* column,
                           inventory.NeedColumn("return_attributes", name));
    call.result.attributes.emplace_back(name, column);
  }
  Ranking& found = call.result.items;
  std::optional<ItemIndex> named;  // The product whose id, or whose variant's, is the query.
  if (const std::optional<ItemIndex> item = inventory.Find(request.query());
      item && inventory.recommendable()->Contains(*item)) {
    found.push_back({*item, 0});
    named = inventory.variants().Representative(*item);
  }

  const size_t k = request.k() == 0 ? kDefaultK : request.k();
  const Ranking& popular = recommender.version().artifacts.popular;
  const size_t first_new = inventory.new_items().first();
  Matcher matcher(request.query(), inventory);
  for (size_t i = 0; i < popular.size() + inventory.end() - first_new && found.size() < k; ++i) {
    if (i % 4096 == 0) SPARE_RETURN_IF_ERROR(checkpoint());
    const auto product = i < popular.size()
                             ? popular[i].item
                             : static_cast<ItemIndex>(first_new + i - popular.size());
    if (!inventory.representatives()->Contains(product) || product == named) continue;
    const std::span<const ItemIndex> variants =
        inventory.variants().Of(inventory.variants().ProductOf(product));
    const std::span<const ItemIndex> items =
        variants.empty() ? std::span<const ItemIndex>(&product, 1) : variants;
    const auto match = std::ranges::find_if(items, [&](ItemIndex item) {
      return inventory.recommendable()->Contains(item) && matcher.Matches(item);
    });
    if (match != items.end()) found.push_back({*match, 0});
  }
  SPARE_RETURN_IF_ERROR(CheckReplySize(LeastReplyBytes(call)));
  call.result.sources.resize(found.size());
  v1::RecommendResponse reply;
  SPARE_RETURN_IF_ERROR(Encode(call, checkpoint, reply));
  v1::SearchItemsResponse response;
  response.mutable_items()->Swap(reply.mutable_items());
  return response;
}

}  // namespace spare
