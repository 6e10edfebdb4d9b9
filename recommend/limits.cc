#include "recommend/limits.h"

#include <cmath>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "core/item.h"
#include "core/status.h"
#include "core/text.h"
#include "data/formats/values.h"

namespace spare {
namespace {

absl::Status AtMost(size_t limit, size_t count, std::string_view field, std::string_view unit) {
  if (count <= limit) return absl::OkStatus();
  return BadInput(field, " has ", count, " ", unit, "; the limit is ", limit);
}

// Checks each element of a repeated field. `check` names what is wrong relative to the element.
template <typename List, typename Check>
absl::Status CheckEach(const List& list, size_t limit, std::string_view field, const Check& check) {
  SPARE_RETURN_IF_ERROR(AtMost(limit, list.size(), field, "entries"));
  for (int i = 0; i < list.size(); ++i) {
    if (const absl::Status status = check(list[i]); !status.ok())
      return BadInput(field, "[", i, "]", status.message());
  }
  return absl::OkStatus();
}

absl::Status CheckId(const std::string& id) { return AtMost(kMaxIdBytes, id.size(), "", "bytes"); }

absl::Status CheckCondition(const v1::Condition& condition) {
  if (condition.attribute().empty()) return BadInput(".attribute is empty");
  if (condition.any_of().empty() && condition.none_of().empty() && !condition.has_min() &&
      !condition.has_max())
    return BadInput(" needs any_of, none_of, min or max");
  if (std::isnan(condition.min())) return BadInput(".min is not a number");
  if (std::isnan(condition.max())) return BadInput(".max is not a number");
  if (condition.has_min() && condition.has_max() && condition.min() > condition.max())
    return BadInput(".min is above max");
  SPARE_RETURN_IF_ERROR(AtMost(kMaxIds, condition.any_of().size(), ".any_of", "values"));
  return AtMost(kMaxIds, condition.none_of().size(), ".none_of", "values");
}

absl::Status CheckAmount(double amount, std::string_view field) {
  if (std::isfinite(amount) && amount >= 0) return absl::OkStatus();
  return BadInput(field, " is ", amount, "; it must be a finite number, 0 or more");
}

absl::Status CheckBoost(const v1::Boost& boost) {
  if (!boost.has_factor())
    return BadInput(".factor is missing; above 1 favours the items, and below 1 holds them back");
  SPARE_RETURN_IF_ERROR(CheckAmount(boost.factor(), ".factor"));
  const absl::Status status = CheckCondition(boost.condition());
  return status.ok() ? status : BadInput(".condition", status.message());
}

absl::Status CheckTime(const google::protobuf::Timestamp& time, std::string_view field) {
  if (time.seconds() >= 0 && time.seconds() <= absl::ToUnixSeconds(kLatestTime) &&
      time.nanos() >= 0 && time.nanos() < 1'000'000'000)
    return absl::OkStatus();
  return BadInput(field, " is out of range; it must be from 1970 to 2200");
}

absl::Status CheckEvent(const v1::Event& event) {
  if (!v1::EventType_IsValid(event.type()))
    return BadInput(".type is ", static_cast<int>(event.type()), ", which is no EventType");
  SPARE_RETURN_IF_ERROR(CheckTime(event.time(), ".time"));
  SPARE_RETURN_IF_ERROR(CheckAmount(event.quantity(), ".quantity"));
  SPARE_RETURN_IF_ERROR(CheckAmount(event.price(), ".price"));
  return AtMost(kMaxIdBytes, event.item_id().size(), ".item_id", "bytes");
}

// An event is acknowledged only if the log's reader will take it.
absl::Status CheckLoggedId(const std::string& id, std::string_view field, bool is_nothing) {
  SPARE_RETURN_IF_ERROR(AtMost(kMaxIdBytes, id.size(), field, "bytes"));
  if (!is_nothing && !IsRounded(id)) return absl::OkStatus();
  return id.empty() ? BadInput(field, " is empty")
                    : BadInput(field, " is ", Quoted(id), ", which a log cannot have as an id");
}

absl::Status CheckRecorded(const v1::Event& event) {
  SPARE_RETURN_IF_ERROR(CheckEvent(event));
  SPARE_RETURN_IF_ERROR(CheckLoggedId(event.item_id(), ".item_id", IsNoItem(event.item_id())));
  if (!event.event_id().empty() && !event.has_time())
    return BadInput(".event_id needs a time beside it, so that a second sending is the same");
  SPARE_RETURN_IF_ERROR(AtMost(kMaxIdBytes, event.event_id().size(), ".event_id", "bytes"));
  return AtMost(kMaxIdBytes, event.request_id().size(), ".request_id", "bytes");
}

absl::Status CheckReplyShape(const auto& request) {
  if constexpr (requires { request.k(); }) {
    if (request.k() < 0 || request.k() > kMaxK)
      return BadInput("k is ", request.k(), "; it must be from 0 to ", kMaxK);
  }
  return AtMost(kMaxAttributes, request.return_attributes().size(), "return_attributes", "names");
}

// The fields that Recommend, Rank and a placement all have.
absl::Status CheckScoring(const auto& request) {
  SPARE_RETURN_IF_ERROR(CheckReplyShape(request));
  if (!v1::Strategy_IsValid(request.strategy()))
    return BadInput("strategy is ", static_cast<int>(request.strategy()), ", which is no Strategy");
  if (!(request.revenue_weight() >= 0 && request.revenue_weight() <= 1))
    return BadInput("revenue_weight is ", request.revenue_weight(), "; it must be from 0 to 1");
  return CheckEach(request.boosts(), kMaxRules, "boosts", CheckBoost);
}

absl::Status CheckFilterAndCaps(const auto& request) {
  SPARE_RETURN_IF_ERROR(
      CheckEach(request.filter().exclude_item_ids(), kMaxIds, "filter.exclude_item_ids", CheckId));
  SPARE_RETURN_IF_ERROR(
      CheckEach(request.filter().conditions(), kMaxRules, "filter.conditions", CheckCondition));
  return CheckEach(request.caps(), kMaxRules, "caps", [](const v1::Cap& cap) {
    return cap.max_per_value() > 0 ? absl::OkStatus()
                                   : BadInput(".max_per_value must be at least 1");
  });
}

absl::Status CheckShopper(const auto& request) {
  SPARE_RETURN_IF_ERROR(CheckTime(request.time(), "time"));
  SPARE_RETURN_IF_ERROR(
      CheckEach(request.session().events(), kMaxIds, "session.events", CheckEvent));
  SPARE_RETURN_IF_ERROR(CheckEach(request.history(), kMaxIds, "history", CheckEvent));
  return AtMost(kMaxIdBytes, request.routing_key().size(), "routing_key", "bytes");
}

absl::Status CheckUpdate(const v1::ItemUpdate& update) {
  if (update.item_id().empty()) return BadInput(".item_id is empty");
  SPARE_RETURN_IF_ERROR(AtMost(kMaxIdBytes, update.item_id().size(), ".item_id", "bytes"));
  SPARE_RETURN_IF_ERROR(
      AtMost(kMaxAttributes, update.attributes().size(), ".attributes", "entries"));
  SPARE_RETURN_IF_ERROR(AtMost(kMaxIdBytes, update.parent_id().size(), ".parent_id", "bytes"));
  absl::flat_hash_set<std::string> names;
  for (const auto& [name, value] : update.attributes()) {
    if (name.empty() || name.size() > kMaxIdBytes)
      return BadInput(".attributes needs names of 1 to ", kMaxIdBytes, " bytes");
    if (!names.insert(absl::AsciiStrToLower(name)).second)
      return BadInput(".attributes names ", Quoted(name), " twice");
    if (Simplified(name) == "available")
      return BadInput(".attributes names ", Quoted(name), ", which is a field of its own");
    if (value.size() > kMaxValueBytes)
      return AtMost(kMaxValueBytes, value.size(), ".attributes[" + Quoted(name) + "]", "bytes");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckLimits(const v1::RecommendRequest& request) {
  if (!request.arm().empty() && request.placement().empty())
    return BadInput("arm needs a placement");
  SPARE_RETURN_IF_ERROR(CheckScoring(request));
  SPARE_RETURN_IF_ERROR(CheckFilterAndCaps(request));
  return CheckShopper(request);
}

absl::Status CheckLimits(const v1::Placement& placement) {
  SPARE_RETURN_IF_ERROR(CheckScoring(placement));
  SPARE_RETURN_IF_ERROR(CheckFilterAndCaps(placement));
  return AtMost(kMaxRules, placement.pins().size(), "pins", "entries");
}

absl::Status CheckLimits(const v1::SearchItemsRequest& request) {
  SPARE_RETURN_IF_ERROR(CheckReplyShape(request));
  return AtMost(kMaxIdBytes, request.query().size(), "query", "bytes");
}

absl::Status CheckLimits(const v1::RecordRequest& request) {
  SPARE_RETURN_IF_ERROR(
      CheckLoggedId(request.session_id(), "session_id", IsNull(request.session_id())));
  SPARE_RETURN_IF_ERROR(AtMost(kMaxIdBytes, request.user_id().size(), "user_id", "bytes"));
  return CheckEach(request.events(), kMaxIds, "events", CheckRecorded);
}

absl::Status CheckLimits(const v1::BatchRecommendRequest& batch) {
  return AtMost(kMaxBatchRequests, batch.requests().size(), "requests", "requests");
}

absl::Status CheckLimits(const v1::RankRequest& request) {
  SPARE_RETURN_IF_ERROR(CheckEach(request.item_ids(), kMaxIds, "item_ids", CheckId));
  SPARE_RETURN_IF_ERROR(CheckScoring(request));
  return CheckShopper(request);
}

absl::Status CheckLimits(const v1::UpdateItemsRequest& request) {
  SPARE_RETURN_IF_ERROR(CheckEach(request.items(), kMaxIds, "items", CheckUpdate));
  size_t values = 0;
  for (const v1::ItemUpdate& update : request.items()) values += update.attributes().size();
  SPARE_RETURN_IF_ERROR(AtMost(kMaxUpdatedValues, values, "items", "attributes in all"));
  return AtMost(kMaxUpdateBytes, request.ByteSizeLong(), "items", "bytes as protobuf");
}

absl::Status CheckReplySize(size_t bytes) {
  if (bytes <= kMaxReplyBytes) return absl::OkStatus();
  return BadInput("the reply would be over the limit of ", kMaxReplyBytes >> 20,
                  " MiB; ask for fewer items or return_attributes in a call");
}

}  // namespace spare
