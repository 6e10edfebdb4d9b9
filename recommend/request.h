#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/sessions.h"
#include "spare/v1/placements.pb.h"
#include "spare/v1/recommender.pb.h"

namespace spare {

struct Arm;
class Placements;

using Texts = std::vector<std::string_view>;

// A request that is within the limits. recommender.proto says what each field means. The texts
// point into the message that it was decoded from, which must outlive it.
struct Request {
  enum class Task : uint8_t { kRecommend, kRank };

  struct Event {
    std::string_view item_id;
    EventType type = EventType::kView;
    float quantity = 0;
    float age = -1;  // As in ShopperEvent.
  };
  struct Condition {
    std::string_view attribute;
    Texts any_of;
    Texts none_of;
    std::optional<double> min;
    std::optional<double> max;
  };
  struct Boost {
    Condition condition;
    double factor;
  };
  struct Cap {
    std::string_view attribute;
    int max_per_value;
  };

  Task task = Task::kRecommend;
  v1::Strategy strategy = v1::STRATEGY_NEXT;
  std::vector<Event> session;  // Both are in the order of their times.
  std::vector<Event> history;
  float revenue_weight = 0;
  std::vector<Boost> boosts;
  Texts return_attributes;
  bool explain = false;
  std::string_view routing_key;
  std::string_view model_version;

  // Of its placement. The arm's filter and boosts apply too, but may be large and are not copied.
  const Arm* arm = nullptr;
  bool is_in_experiment = false;
  bool is_preview = false;
  absl::Time time;  // For pins: the request's own, or else now.

  // For kRecommend.
  size_t k = 0;
  bool include_session_items = false;
  Texts excluded_ids;
  std::vector<Condition> conditions;
  std::vector<Cap> caps;

  // For kRank.
  Texts item_ids;
};

EventType TypeOf(const v1::Event& event);

// Each gives InvalidArgument, naming the field, for a message that is past a limit or wrong
// whatever the items are, and NotFound for a placement that `placements` lacks. Those too must
// outlive the request.
absl::StatusOr<Request> Decode(const v1::RecommendRequest& message,
                               const Placements* placements = nullptr);
absl::StatusOr<Request> Decode(const v1::RankRequest& message,
                               const Placements* placements = nullptr);

// For a placement that is within the limits. What it leaves unset stays zero.
Request Decode(const v1::Placement& message);

}  // namespace spare
