#include "recommend/query.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "core/status.h"
#include "recommend/recommender.h"

namespace spare {
namespace {

// A new item without content neighbours says nothing of the shopper, and goes to `skipped` instead.
std::vector<ItemIndex> ReadSession(Call& call, std::vector<ItemIndex>& skipped) {
  const Inventory& inventory = call.recommender->inventory();
  std::vector<ItemIndex> session;
  session.reserve(call.request.session.size());
  absl::flat_hash_set<std::string_view> unknown;
  for (const std::string_view id : call.request.session) {
    std::optional<ItemIndex> item = inventory.Find(id);
    if (item) item = inventory.variants().Representative(*item);
    if (item && !(inventory.IsNew(*item) && inventory.new_items().neighbours(*item).empty())) {
      session.push_back(*item);
    } else if (unknown.insert(id).second) {
      call.result.unknown_session_ids.push_back(id);
      if (item) skipped.push_back(*item);
    }
  }
  call.result.unknown_events = call.request.session.size() - session.size();
  if (call.recommender->version().training.collapse_repeats())
    session.erase(std::ranges::unique(session).begin(), session.end());
  return session;
}

// Narrows `mask` to the list to rank, and returns those of its items that can be ranked.
std::vector<ItemIndex> ReadList(Call& call, ItemMask& mask) {
  const Inventory& inventory = call.recommender->inventory();
  const auto listed = std::make_shared<ItemSet>();
  std::vector<ItemIndex> items;
  absl::flat_hash_set<std::string_view> seen;
  for (const std::string_view id : call.request.item_ids) {
    if (!seen.insert(id).second) continue;
    const std::optional<ItemIndex> item = inventory.Find(id);
    if (item && inventory.recommendable()->Contains(*item)) {
      items.push_back(*item);
      listed->Add(inventory.variants().Representative(*item));
    } else {
      (item && !inventory.IsAvailable(*item) ? call.result.unavailable_ids
                                             : call.result.unknown_ids)
          .push_back(id);
    }
  }
  mask.Restrict(listed);
  return items;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Selection>> StartSelection(Call& call, Checkpoint checkpoint) {
  const Request& request = call.request;
  const Inventory& inventory = call.recommender->inventory();
  for (const std::string_view name : request.return_attributes) {
    SPARE_ASSIGN_OR_RETURN(const AttributeColumn* column,
                           inventory.NeedColumn("return_attributes", name));
    if (std::ranges::count(call.result.attributes, std::pair(name, column)) == 0)
      call.result.attributes.emplace_back(name, column);
  }
  SPARE_ASSIGN_OR_RETURN(Rules rules, Rules::Of(request, inventory, checkpoint));
  std::vector<ItemIndex> skipped;
  std::vector<ItemIndex> session = ReadSession(call, skipped);

  Query query = {.k = request.k, .is_list = request.task == Request::Task::kRank};
  if (!inventory.new_items().empty()) query.new_items = &inventory.new_items();
  std::vector<ItemIndex> listed;
  if (query.is_list) {
    listed = ReadList(call, rules.mask);
    query.k = rules.mask.only()->count();
  } else if (!request.include_session_items) {
    rules.mask.Exclude(session);
    rules.mask.Exclude(skipped);
  }
  return std::make_unique<Selection>(std::move(query), std::move(session), std::move(rules),
                                     std::move(listed));
}

}  // namespace spare
