#include "recommend/query.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "core/status.h"
#include "recommend/recommender.h"

namespace spare {
namespace {

constexpr size_t kHistoryForSession = 20;

// A new item without content neighbours says nothing of what else the shopper may like.
bool IsTelling(const Inventory& inventory, ItemIndex item) {
  return !inventory.IsNew(item) || !inventory.new_items().neighbours(item).empty();
}

std::optional<ItemIndex> ProductOf(const Inventory& inventory, std::string_view id) {
  const std::optional<ItemIndex> item = inventory.Find(id);
  return item ? std::optional(inventory.variants().Representative(*item)) : item;
}

// Unknown ids are left out. Those of the session are noted in the call's result.
Shopper ReadShopper(Call& call) {
  const Inventory& inventory = call.recommender->inventory();
  Shopper shopper;
  shopper.session.reserve(call.request.session.size());
  absl::flat_hash_set<std::string_view> unknown;
  for (const auto& [id, type, quantity, age] : call.request.session) {
    const std::optional<ItemIndex> item = ProductOf(inventory, id);
    if (item) shopper.session.push_back({*item, type, quantity, age});
    if (item && IsTelling(inventory, *item)) continue;
    ++call.result.unknown_events;
    if (unknown.insert(id).second) call.result.unknown_session_ids.push_back(id);
  }
  const std::span<const Request::Event> history = call.request.history;
  for (const auto& [id, type, quantity, age] :
       history.last(std::min(history.size(), kMaxHistoryEvents))) {
    if (const std::optional<ItemIndex> item = ProductOf(inventory, id))
      shopper.history.push_back({*item, type, quantity, age});
  }
  return shopper;
}

std::vector<ItemIndex> ItemsOf(ShopperEvents events) {
  std::vector<ItemIndex> items;
  items.reserve(events.size());
  for (const ShopperEvent& event : events) {
    if (event.type != EventType::kRemoveFromCart) items.push_back(event.item);
  }
  return items;
}

// A strategy that is about one item, or about the cart, is told of nothing else in the session. If
// the newest event's item is unknown, no earlier one stands in for it.
void KeepSubject(const Call& call, Shopper& shopper) {
  const Request& request = call.request;
  const bool is_of_cart = request.strategy == v1::STRATEGY_BOUGHT_TOGETHER;
  if (shopper.session.empty() || (!is_of_cart && request.strategy != v1::STRATEGY_SIMILAR)) return;
  std::vector<ItemIndex> subject =
      is_of_cart ? SubjectOf(shopper.session) : std::vector{shopper.session.back().item};
  const bool has_cart = is_of_cart && !CartOf(shopper.session).empty();
  const EventType newest = request.session.back().type;
  const bool is_order =
      is_of_cart && newest == EventType::kPurchase && shopper.session.back().type == newest;
  if (!has_cart && !is_order && !call.recommender->inventory().Find(request.session.back().item_id))
    subject.clear();
  const EventType type = has_cart ? EventType::kAddToCart : is_order ? newest : EventType::kView;
  shopper.session.clear();
  for (const ItemIndex item : subject) shopper.session.push_back({item, type});
}

// What a model of the next click is asked about. A returning customer's history stands in for a
// session that has not begun.
std::vector<ItemIndex> SessionFor(const Call& call, const Shopper& shopper) {
  const v1::Strategy strategy = call.request.strategy;
  if (strategy == v1::STRATEGY_TRENDING) return {};
  std::vector<ItemIndex> session = ItemsOf(shopper.session);
  if (strategy == v1::STRATEGY_BUY_AGAIN ? !shopper.history.empty()
                                         : session.empty() && strategy != v1::STRATEGY_SIMILAR) {
    const ShopperEvents history = shopper.history;
    session = ItemsOf(history.last(std::min(history.size(), kHistoryForSession)));
  }
  std::erase_if(session,
                [&](ItemIndex item) { return !IsTelling(call.recommender->inventory(), item); });
  if (call.recommender->version().training.collapse_repeats())
    session.erase(std::ranges::unique(session).begin(), session.end());
  return session;
}

// Narrows the mask to the list to rank, and returns those of its items that can be ranked.
std::vector<ItemIndex> ReadList(Call& call, Rules& rules) {
  const Inventory& inventory = call.recommender->inventory();
  const Variants& variants = inventory.variants();
  const auto listed = std::make_shared<ItemSet>();
  std::vector<ItemIndex> items;
  absl::flat_hash_set<std::string_view> seen;
  for (const std::string_view id : call.request.item_ids) {
    if (!seen.insert(id).second) continue;
    const std::optional<ItemIndex> item = inventory.Find(id);
    const bool is_offered = item && inventory.recommendable()->Contains(*item);
    if (is_offered && rules.mask.Allows(variants.Representative(*item)) &&
        (variants.ParentOf(*item) == kNoParent || rules.sets->choice.Allows(*item))) {
      items.push_back(*item);
      listed->Add(variants.Representative(*item));
      continue;
    }
    // An item that is on sale, but that nothing describes, is unknown.
    const bool is_barred =
        is_offered || inventory.IsBlocked(id) ||
        (item && (!inventory.IsAvailable(*item) || variants.grouped().Contains(*item)));
    (is_barred ? call.result.unavailable_ids : call.result.unknown_ids).push_back(id);
  }
  rules.mask.Restrict(listed);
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
  SPARE_ASSIGN_OR_RETURN(Rules rules,
                         Rules::Of(request, inventory, call.recommender->rule_cache(), checkpoint));
  Shopper shopper = ReadShopper(call);

  Query query = {.k = request.k, .is_list = request.task == Request::Task::kRank};
  if (!inventory.new_items().empty()) query.new_items = &inventory.new_items();
  std::vector<ItemIndex> listed;
  if (query.is_list) {
    listed = ReadList(call, rules);
    query.k = rules.mask.only()->count();
  } else if (!request.include_session_items) {
    std::vector<ItemIndex> own(shopper.session.size());
    std::ranges::transform(shopper.session, own.begin(), &ShopperEvent::item);
    rules.mask.Exclude(own);
  }
  std::vector<Pin> pins = PinsOf(request, inventory, rules, listed);
  if (!rules.caps.empty()) {  // A pinned item must not use up a cap.
    for (const Pin& pin : pins)
      rules.mask.Exclude(std::array{inventory.variants().Representative(pin.item)});
  } else if (!query.is_list) {
    // In case they are among the best. A mask would change the others' scores.
    query.k += pins.size();
  }
  KeepSubject(call, shopper);
  std::vector<ItemIndex> session = SessionFor(call, shopper);
  return std::make_unique<Selection>(
      std::move(query), std::move(session), std::move(shopper),
      [&inventory](ItemIndex item) { return inventory.ContentOf(item); }, std::move(rules),
      std::move(listed), std::move(pins));
}

}  // namespace spare
