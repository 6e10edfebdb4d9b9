#include "eval/system_under_test.h"

#include <utility>

#include "core/status.h"
#include "core/text.h"

namespace spare {

absl::StatusOr<v1::RecommendResponse> SystemUnderTest::AskOne(
    const v1::RecommendRequest& request) const {
  v1::BatchRecommendRequest batch;
  *batch.add_requests() = request;
  SPARE_ASSIGN_OR_RETURN(const v1::BatchRecommendResponse replies, ask(batch));
  if (replies.results().empty()) return absl::InternalError("the server sent no reply");
  SPARE_RETURN_IF_ERROR(StatusOf(replies.results(0)));
  return replies.results(0).response();
}

std::string SystemUnderTest::NameAttribute() const {
  for (const char* usual :
       {"name", "productname", "itemname", "title", "producttitle", "description"}) {
    for (const std::string& attribute : info.attributes()) {
      if (Simplified(attribute) == usual) return attribute;
    }
  }
  return "";
}

SystemUnderTest SystemOf(std::shared_ptr<const Recommender> recommender) {
  SystemUnderTest system = {.info = recommender->Describe()};
  system.parents_of = [recommender](const Catalog& catalog) {
    SystemUnderTest::Parents parents;
    for (ItemIndex row = 0; row < catalog.size(); ++row) {
      const Inventory& inventory = recommender->inventory();
      const std::optional<ItemIndex> item = inventory.Find(catalog.id(row));
      if (item && !inventory.ParentId(*item).empty())
        parents[catalog.id(row)] = inventory.ParentId(*item);
    }
    return parents;
  };
  system.ask = [recommender = std::move(recommender)](const v1::BatchRecommendRequest& batch) {
    return recommender->BatchRecommend(batch);
  };
  return system;
}

absl::Status StatusOf(const v1::RecommendResult& result) {
  return {static_cast<absl::StatusCode>(result.error().code()), result.error().message()};
}

}  // namespace spare
