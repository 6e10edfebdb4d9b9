#include "cli/client/simulated_visits.h"

#include <algorithm>
#include <mutex>

#include "core/hash.h"
#include "core/status.h"
#include "core/threads.h"
#include "data/formats/values.h"

namespace spare {
namespace {

absl::Status Visit(const Client& client, const EventLog& shop, size_t session,
                   const std::string& placement) {
  const SessionView visit = shop.sessions.view(session);
  v1::RecordRequest events;
  events.set_session_id(absl::StrCat("visit-", session));
  for (size_t i = 0; i < visit.items.size(); ++i) {
    v1::Event& event = *events.add_events();
    event.set_item_id(shop.catalog.id(visit.items[i]));
    event.set_type(static_cast<v1::EventType>(static_cast<int>(visit.types[i]) + 1));
    event.set_price(
        ParseNumber(shop.catalog.FindAttribute("price")->values[visit.items[i]]).value_or(0));
  }
  v1::RecordRequest landing = events;
  landing.mutable_events()->DeleteSubrange(1, events.events().size() - 1);
  events.mutable_events()->DeleteSubrange(0, 1);
  SPARE_RETURN_IF_ERROR(client.Record(landing));

  v1::RecommendRequest request;
  request.set_placement(placement);
  request.set_routing_key(events.session_id());
  *request.mutable_session()->mutable_events() = landing.events();
  SPARE_ASSIGN_OR_RETURN(const v1::RecommendResponse reply, client.Recommend(request));
  const bool is_drawn_in = std::ranges::any_of(reply.items(), [&](const v1::RecommendedItem& item) {
    return std::ranges::count(events.events(),
                              item.parent_id().empty() ? item.item_id() : item.parent_id(),
                              &v1::Event::item_id) > 0;
  });
  return is_drawn_in || Mix(session) % 2 == 0 ? client.Record(events) : absl::OkStatus();
}

}  // namespace

absl::Status SimulateVisits(const Client& client, const EventLog& shop, size_t first,
                            const std::string& placement) {
  constexpr int kAtOnce = 8;  // They mostly wait for the disk.
  std::mutex mutex;
  absl::Status all;
  ParallelFor(shop.sessions.size() - first, kAtOnce, [&](size_t i, int /*thread*/) {
    const absl::Status status = Visit(client, shop, first + i, placement);
    const std::scoped_lock lock(mutex);
    all.Update(status);
  });
  return all;
}

}  // namespace spare
