#include "recommend/request.h"

#include "core/status.h"
#include "recommend/limits.h"

namespace spare {
namespace {

Texts TextsOf(const auto& list) { return {list.begin(), list.end()}; }

Request::Condition ConditionOf(const v1::Condition& condition) {
  return {condition.attribute(), TextsOf(condition.any_of()), TextsOf(condition.none_of()),
          condition.has_min() ? std::optional(condition.min()) : std::nullopt,
          condition.has_max() ? std::optional(condition.max()) : std::nullopt};
}

// The fields that both messages have.
Request Start(Request::Task task, const auto& message) {
  Request request = {.task = task,
                     .return_attributes = TextsOf(message.return_attributes()),
                     .explain = message.explain(),
                     .routing_key = message.routing_key(),
                     .model_version = message.model_version()};
  request.session.reserve(message.session().events().size());
  for (const v1::Event& event : message.session().events())
    request.session.push_back(event.item_id());
  for (const v1::Boost& boost : message.boosts())
    request.boosts.push_back({ConditionOf(boost.condition()), boost.factor()});
  return request;
}

}  // namespace

absl::StatusOr<Request> Decode(const v1::RecommendRequest& message) {
  SPARE_RETURN_IF_ERROR(CheckLimits(message));
  Request request = Start(Request::Task::kRecommend, message);
  request.k = message.k() == 0 ? kDefaultK : message.k();
  request.include_session_items = message.include_session_items();
  request.excluded_ids = TextsOf(message.filter().exclude_item_ids());
  for (const v1::Condition& condition : message.filter().conditions())
    request.conditions.push_back(ConditionOf(condition));
  for (const v1::Cap& cap : message.caps())
    request.caps.push_back({cap.attribute(), cap.max_per_value()});
  return request;
}

absl::StatusOr<Request> Decode(const v1::RankRequest& message) {
  SPARE_RETURN_IF_ERROR(CheckLimits(message));
  Request request = Start(Request::Task::kRank, message);
  request.item_ids = TextsOf(message.item_ids());
  return request;
}

}  // namespace spare
