// Choosing an arm and applying it. placements_file.cc reads and checks the file.

#include "recommend/placements.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/numbers.h"
#include "core/text.h"
#include "storage/versions/files.h"

namespace spare {
namespace {

template <typename T>
void Append(const std::vector<T>& stored, std::vector<T>& own) {
  own.insert(own.end(), stored.begin(), stored.end());
}

// A request's own value replaces the placement's but not an arm's, or the arms would not differ.
template <typename T>
void Choose(const Arm& arm, int field, T Request::* value, Request& request) {
  if (request.*value == T() || std::ranges::count(arm.own, field) > 0)
    request.*value = arm.request.*value;
}

}  // namespace

const Arm& Placement::ArmFor(std::string_view routing_key) const {
  if (arms.size() == 1) return arms.front();
  uint64_t bits = 0;
  std::ignore =
      absl::SimpleHexAtoi(Sha256(absl::StrCat(experiment, "\n", routing_key)).substr(0, 13), &bits);
  double draw = std::ldexp(static_cast<double>(bits), -52) * 100;
  const Arm* chosen = &arms.front();
  for (const Arm& arm : arms) {
    if (draw >= 0 && arm.share > 0) chosen = &arm;
    draw -= arm.share;
  }
  return *chosen;
}

const Placement* Placements::Find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second;
}

absl::Status ApplyPlacement(const Placements* placements, std::string_view name,
                            std::string_view arm_name, Request& request) {
  const Placement* placement = placements == nullptr ? nullptr : placements->Find(name);
  if (placement == nullptr) {
    return absl::NotFoundError(absl::StrCat("there is no placement ", Quoted(name),
                                            "; `spare placements show` lists the stored ones"));
  }
  const auto named = std::ranges::find(placement->arms, arm_name, &Arm::name);
  if (!arm_name.empty() && named == placement->arms.end()) {
    return absl::NotFoundError(
        absl::StrCat("the placement ", Quoted(name), " has no arm ", Quoted(arm_name)));
  }
  const Arm& arm = !arm_name.empty()             ? *named
                   : request.routing_key.empty() ? placement->arms.front()
                                                 : placement->ArmFor(request.routing_key);
  request.arm = &arm;
  request.is_in_experiment =
      !placement->experiment.empty() && !(arm_name.empty() && request.routing_key.empty());

  using Fields = v1::Placement;
  const Request& stored = arm.request;
  Choose(arm, Fields::kStrategyFieldNumber, &Request::strategy, request);
  Choose(arm, Fields::kRevenueWeightFieldNumber, &Request::revenue_weight, request);
  request.explain |= stored.explain;
  Append(stored.return_attributes, request.return_attributes);
  if (request.task == Request::Task::kRecommend) {
    Choose(arm, Fields::kKFieldNumber, &Request::k, request);
    Choose(arm, Fields::kIncludeSessionItemsFieldNumber, &Request::include_session_items, request);
    Append(stored.caps, request.caps);
  }
  return absl::OkStatus();
}

}  // namespace spare
