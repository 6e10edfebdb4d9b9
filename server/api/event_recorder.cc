#include "server/api/event_recorder.h"

#include "absl/time/clock.h"
#include "core/json_line.h"
#include "core/random_id.h"
#include "core/status.h"
#include "core/threads.h"
#include "core/timestamps.h"
#include "data/logs/event_types.h"
#include "recommend/limits.h"

namespace spare {
namespace {

constexpr int kFormat = 1;
constexpr absl::Duration kTrendInterval = absl::Milliseconds(500);

// The keys are names that the log's reader knows.
std::string LineOf(const v1::RecordRequest& request, const v1::Event& event, const std::string& id,
                   absl::Time time) {
  nlohmann::ordered_json line = {{"format", kFormat},
                                 {"event_id", id},
                                 {"session_id", request.session_id()},
                                 {"item_id", event.item_id()},
                                 {"event_type", NameOf(TypeOf(event))}};
  if (!request.user_id().empty()) line["user_id"] = request.user_id();
  if (event.quantity() > 0) line["quantity"] = event.quantity();
  if (event.price() > 0) line["price"] = event.price();
  if (!event.request_id().empty()) line["request_id"] = event.request_id();
  return JsonLine(line, time);
}

}  // namespace

EventRecorder::EventRecorder(std::unique_ptr<RollingLog> log, Deployment& deployment,
                             Metrics& metrics)
    : log_(std::move(log)),
      deployment_(deployment),
      metrics_(metrics),
      publisher_(Every(kTrendInterval, [this, last = absl::Now()]() mutable {
        const absl::Time now = absl::Now();
        deployment_.SetTrends(
            trends_.Advance(std::max(now - std::exchange(last, now), absl::Duration())));
      })) {}

absl::StatusOr<v1::RecordResponse> EventRecorder::Record(const v1::RecordRequest& request,
                                                         MemoryBudget::Reservation& memory) {
  SPARE_RETURN_IF_ERROR(CheckLimits(request));
  const absl::Time now = absl::Now();
  v1::RecordResponse response;
  std::string lines;
  for (absl::Time arrival = now; const v1::Event& event : request.events()) {
    const std::string id = event.event_id().empty() ? RandomId() : event.event_id();
    const std::string line =
        LineOf(request, event, id, event.has_time() ? ToTime(event.time()) : arrival);
    SPARE_RETURN_IF_ERROR(memory.Add(2 * line.size()));
    lines += line;
    response.add_event_ids(id);
    // Events of one time would be read as a basket, in which order means nothing.
    if (TypeOf(event) != EventType::kPurchase) arrival += absl::Microseconds(1);
  }
  if (lines.empty()) return response;
  SPARE_RETURN_IF_ERROR(log_->Append(lines, /*durable=*/true));
  Count(request, now);
  return response;
}

// Only known items are counted, which bounds the counter's memory.
void EventRecorder::Count(const v1::RecordRequest& request, absl::Time now) {
  const Recommender::Shared current = deployment_.serving()->current;
  for (const v1::Event& event : request.events()) {
    const std::optional<ItemIndex> item =
        current == nullptr ? std::nullopt : current->inventory().Find(event.item_id());
    metrics_.CountRecordedEvent(TypeOf(event));
    if (!item) continue;
    const Inventory& inventory = current->inventory();
    trends_.Count(request.session_id(), inventory.id(inventory.variants().ProductOf(*item)),
                  TypeOf(event), event.has_time() ? now - ToTime(event.time()) : absl::Duration());
  }
}

}  // namespace spare
