#include "recommend/reply.h"

#include "core/status.h"
#include "recommend/recommender.h"

namespace spare {
namespace {

void Describe(const Call& call, ItemIndex item, v1::RecommendedItem& reply) {
  if (const std::string_view parent = call.recommender->inventory().ParentId(item); !parent.empty())
    reply.set_parent_id(parent);
  for (const auto& [name, column] : call.result.attributes) {
    const std::string_view text = column->Text(item);
    if (!text.empty()) (*reply.mutable_attributes())[name] = text;
  }
}

void AddReason(const Reason& reason, const Inventory& inventory, v1::Explanation& message) {
  message.set_reason(reason.kind);
  if (!reason.explanation) return;
  message.set_session_item_id(inventory.id(reason.explanation->session_item));
  if (!reason.explanation->path.empty()) {
    const OrderKind kind = reason.explanation->counted_in;
    message.set_relation(kind == OrderKind::kPurchases ? v1::RELATION_BOUGHT_TOGETHER
                         : kind == OrderKind::kCarts   ? v1::RELATION_CARTED_TOGETHER
                                                       : v1::RELATION_VIEWED_TOGETHER);
  }
  for (const Link& link : reason.explanation->path) {
    v1::PathStep& step = *message.add_path();
    step.set_item_id(inventory.id(link.item));
    step.set_count(link.together);
  }
}

// The ranked items come first, and then any unknown and any unavailable ones.
void EncodeItem(const Call& call, size_t place, v1::RecommendedItem& reply) {
  const Result& result = call.result;
  const Inventory& inventory = call.recommender->inventory();
  if (place < result.items.size()) {
    reply.set_item_id(inventory.id(result.items[place].item));
    reply.set_score(result.items[place].score);
    reply.set_source(result.sources[place]);
    if (call.request.explain)
      AddReason(result.reasons[place], inventory, *reply.mutable_explanation());
    return Describe(call, result.items[place].item, reply);
  }
  place -= result.items.size();
  const bool is_unknown = place < result.unknown_ids.size();
  reply.set_item_id(is_unknown ? result.unknown_ids[place]
                               : result.unavailable_ids[place - result.unknown_ids.size()]);
  const float unknown_score = (result.items.empty() ? 0 : result.items.back().score) - 1;
  reply.set_score(is_unknown ? unknown_score : unknown_score - 1);
  reply.set_unknown(is_unknown);
  reply.set_unavailable(!is_unknown);
  if (const std::optional<ItemIndex> item = inventory.Find(reply.item_id()))
    Describe(call, *item, reply);
}

void EncodeRest(const Call& call, auto& reply) {
  reply.set_model_version(call.recommender->name());
  reply.set_request_id(call.result.request_id);
  if (call.request.is_in_experiment) {
    reply.set_experiment(call.request.arm->placement->experiment);
    reply.set_arm(call.request.arm->name);
  }
  for (const std::string_view id : call.result.unknown_session_ids) reply.add_unknown_item_ids(id);
}

}  // namespace

size_t LeastReplyBytes(const Call& call) {
  constexpr size_t kFraming = 6;  // The tags and lengths around an item or an attribute.
  const Inventory& inventory = call.recommender->inventory();
  size_t bytes = 0;
  const auto add = [&](std::string_view id, std::optional<ItemIndex> item) {
    bytes += kFraming + id.size();
    for (const auto& [name, column] : call.result.attributes) {
      const size_t text = item ? column->Text(*item).size() : 0;
      if (text > 0) bytes += kFraming + name.size() + text;
    }
  };
  for (const ScoredItem& scored : call.result.items) add(inventory.id(scored.item), scored.item);
  for (const Texts* ids : {&call.result.unknown_ids, &call.result.unavailable_ids}) {
    for (const std::string_view id : *ids) add(id, inventory.Find(id));
  }
  return bytes;
}

absl::Status Encode(const Call& call, Checkpoint checkpoint, v1::RecommendResponse& reply) {
  SPARE_RETURN_IF_ERROR(call.status);
  EncodeRest(call, reply);
  reply.mutable_items()->Reserve(static_cast<int>(call.result.size()));
  for (size_t place = 0; place < call.result.size(); ++place) {
    SPARE_RETURN_IF_ERROR(checkpoint());
    EncodeItem(call, place, *reply.add_items());
  }
  return absl::OkStatus();
}

absl::Status Encode(const Call& call,
                    absl::FunctionRef<absl::Status(const v1::RecommendedItem&)> take,
                    v1::RankResponse& rest) {
  SPARE_RETURN_IF_ERROR(call.status);
  EncodeRest(call, rest);
  v1::RecommendedItem item;
  for (size_t place = 0; place < call.result.size(); ++place) {
    item.Clear();
    EncodeItem(call, place, item);
    SPARE_RETURN_IF_ERROR(take(item));
  }
  return absl::OkStatus();
}

absl::Status Encode(const Call& call, Checkpoint checkpoint, v1::RecommendResult& result) {
  if (call.status.ok()) return Encode(call, checkpoint, *result.mutable_response());
  result.mutable_error()->set_code(call.status.raw_code());
  result.mutable_error()->set_message(call.status.message());
  return absl::OkStatus();
}

}  // namespace spare
