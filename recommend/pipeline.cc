#include "recommend/pipeline.h"

#include <algorithm>

#include "core/random_id.h"
#include "core/status.h"
#include "recommend/limits.h"
#include "recommend/query.h"
#include "recommend/recommender.h"
#include "recommend/reply.h"
#include "recommend/strategies.h"

namespace spare {
namespace {

struct Pending {
  Call* call;
  std::unique_ptr<Selection> selection;
  std::vector<const ItemSource*> sources;  // One for each selected item.
};

// The calls have one strategy and one version.
void Select(std::span<Pending> group, Checkpoint checkpoint) {
  std::vector<Call*> calls;
  std::vector<Selection*> selections;
  for (const ItemSource* source : SourcesFor(group.front().call->request)) {
    calls.clear();
    selections.clear();
    for (const Pending& pending : group) {
      if (!pending.call->status.ok() || pending.selection->full()) continue;
      calls.push_back(pending.call);
      selections.push_back(pending.selection.get());
    }
    if (calls.empty()) return;
    const absl::Status status = source->fill(calls, selections, checkpoint);
    for (Call* call : calls) call->status = status;
    for (Pending& pending : group)
      pending.sources.resize(pending.selection->ranking().size(), source);
  }
}

// An explanation names the variant that the shopper viewed last, and not its product's
// representative.
void NameViewedVariants(Call& call) {
  const Inventory& inventory = call.recommender->inventory();
  absl::flat_hash_map<ItemIndex, ItemIndex> viewed;
  for (const auto* events : {&call.request.history, &call.request.session}) {
    for (const Request::Event& event : *events) {
      if (const std::optional<ItemIndex> item = inventory.Find(event.item_id))
        viewed[inventory.variants().Representative(*item)] = *item;
    }
  }
  for (Reason& reason : call.result.reasons) {
    if (reason.explanation)
      reason.explanation->session_item = viewed[reason.explanation->session_item];
  }
}

absl::Status Conclude(const Pending& pending, Checkpoint checkpoint) {
  Call& call = *pending.call;
  Result& result = call.result;
  result.request_id = RandomId();
  const Inventory& inventory = call.recommender->inventory();
  const auto items = pending.selection->Items();
  result.items.reserve(items.size());
  for (const auto& [scored, place] : items) result.items.push_back(scored);
  SPARE_RETURN_IF_ERROR(CheckReplySize(LeastReplyBytes(call)));
  result.sources.reserve(items.size());
  for (const auto& [scored, place] : items) {
    const ItemIndex item = pending.selection->ranking()[place].item;
    const ItemSource& source = *pending.sources[place];
    result.sources.push_back(inventory.IsNew(item) ? v1::SOURCE_ATTRIBUTES : source.label);
    if (!call.request.explain) continue;
    SPARE_RETURN_IF_ERROR(checkpoint());
    result.reasons.push_back(source.explain(*call.recommender, pending.selection->query(), item));
  }
  if (call.request.explain && !inventory.variants().empty()) NameViewedVariants(call);
  if (!pending.selection->pins().empty())
    PlacePins(pending.selection->pins(), call.request, inventory.variants(), result);
  return absl::OkStatus();
}

}  // namespace

void Answer(Calls calls, Checkpoint checkpoint) {
  SetTensorThreads(1);  // Callers use the cores by calling from several threads.
  std::vector<Pending> all;
  all.reserve(calls.size());
  for (Call* call : calls) {
    call->status.Update(checkpoint());
    if (!call->status.ok()) continue;
    absl::StatusOr<std::unique_ptr<Selection>> selection = StartSelection(*call, checkpoint);
    call->status = selection.status();
    if (selection.ok()) all.push_back({call, *std::move(selection)});
  }
  const auto group_of = [](const Pending& pending) {
    return std::pair(&pending.call->recommender->model(), SourcesFor(pending.call->request).data());
  };
  for (auto first = all.begin(); first != all.end();) {
    const auto end = std::partition(
        first, all.end(),
        [&, group = group_of(*first)](const Pending& other) { return group_of(other) == group; });
    Select({std::exchange(first, end), end}, checkpoint);
  }
  for (const Pending& pending : all) {
    if (pending.call->status.ok()) pending.call->status = Conclude(pending, checkpoint);
  }
}

}  // namespace spare
