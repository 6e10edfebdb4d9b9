#include "recommend/request.h"

#include <algorithm>
#include <ranges>

#include "absl/time/clock.h"
#include "core/status.h"
#include "core/timestamps.h"
#include "recommend/limits.h"
#include "recommend/placements.h"

namespace spare {
namespace {

Texts TextsOf(const auto& list) { return {list.begin(), list.end()}; }

Request::Condition ConditionOf(const v1::Condition& condition) {
  return {condition.attribute(), TextsOf(condition.any_of()), TextsOf(condition.none_of()),
          condition.has_min() ? std::optional(condition.min()) : std::nullopt,
          condition.has_max() ? std::optional(condition.max()) : std::nullopt};
}

// An event without a time takes that of the one before it, or of the first that has one.
std::vector<Request::Event> EventsOf(const google::protobuf::RepeatedPtrField<v1::Event>& messages,
                                     absl::Time now) {
  std::vector<Request::Event> events;
  events.reserve(messages.size());
  for (const v1::Event& message : messages) {
    events.push_back({message.item_id(), TypeOf(message),
                      static_cast<float>(std::min(message.quantity(), 1e9))});
  }
  const auto first = std::ranges::find_if(messages, &v1::Event::has_time);
  if (first == messages.end()) return events;
  std::vector<std::pair<absl::Time, Request::Event>> timed;
  timed.reserve(events.size());
  absl::Time time = ToTime(first->time());
  for (const v1::Event& message : messages) {
    if (message.has_time()) time = ToTime(message.time());
    timed.emplace_back(time, events[timed.size()]).second.age =
        static_cast<float>(std::max(absl::ToDoubleSeconds(now - time), 0.0));
  }
  const auto time_of = [](const auto& entry) { return entry.first; };
  if (!std::ranges::is_sorted(timed, {}, time_of)) std::ranges::stable_sort(timed, {}, time_of);
  std::ranges::copy(std::views::values(timed), events.begin());
  return events;
}

// The fields that all three messages have.
Request Start(Request::Task task, const auto& message) {
  Request request = {.task = task,
                     .strategy = message.strategy(),
                     .revenue_weight = static_cast<float>(message.revenue_weight()),
                     .return_attributes = TextsOf(message.return_attributes()),
                     .explain = message.explain(),
                     .model_version = message.model_version()};
  for (const v1::Boost& boost : message.boosts())
    request.boosts.push_back({ConditionOf(boost.condition()), boost.factor()});
  return request;
}

Request StartChoosing(const auto& message) {
  Request request = Start(Request::Task::kRecommend, message);
  request.k = message.k();
  request.include_session_items = message.include_session_items();
  request.excluded_ids = TextsOf(message.filter().exclude_item_ids());
  for (const v1::Condition& condition : message.filter().conditions())
    request.conditions.push_back(ConditionOf(condition));
  for (const v1::Cap& cap : message.caps())
    request.caps.push_back({cap.attribute(), cap.max_per_value()});
  return request;
}

// Adds the shopper, the placement and the defaults.
absl::Status Complete(const auto& message, const Placements* placements, std::string_view arm,
                      Request& request) {
  request.time = message.has_time() ? ToTime(message.time()) : absl::Now();
  std::optional<absl::Time> newest;
  for (const v1::Event& event : message.session().events()) {
    if (event.has_time()) newest = std::max(newest, std::optional(ToTime(event.time())));
  }
  const absl::Time now = newest && !message.has_time() ? *newest : request.time;
  request.session = EventsOf(message.session().events(), now);
  request.history = EventsOf(message.history(), now);
  request.routing_key = message.routing_key();
  if (!message.placement().empty())
    SPARE_RETURN_IF_ERROR(ApplyPlacement(placements, message.placement(), arm, request));
  if (request.strategy == v1::STRATEGY_UNSPECIFIED) request.strategy = v1::STRATEGY_NEXT;
  return absl::OkStatus();
}

}  // namespace

EventType TypeOf(const v1::Event& event) {
  return static_cast<EventType>(std::max<int>(event.type(), 1) - 1);
}

absl::StatusOr<Request> Decode(const v1::RecommendRequest& message, const Placements* placements) {
  SPARE_RETURN_IF_ERROR(CheckLimits(message));
  Request request = StartChoosing(message);
  request.is_preview = message.preview() || !message.arm().empty();
  SPARE_RETURN_IF_ERROR(Complete(message, placements, message.arm(), request));
  if (request.k == 0) request.k = kDefaultK;
  return request;
}

absl::StatusOr<Request> Decode(const v1::RankRequest& message, const Placements* placements) {
  SPARE_RETURN_IF_ERROR(CheckLimits(message));
  Request request = Start(Request::Task::kRank, message);
  request.item_ids = TextsOf(message.item_ids());
  SPARE_RETURN_IF_ERROR(Complete(message, placements, "", request));
  return request;
}

Request Decode(const v1::Placement& message) { return StartChoosing(message); }

}  // namespace spare
