#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "data/logs/visitor_events.h"
#include "report/statistics.h"

namespace spare {

// What some visitors did from their first impression on.
struct Figures {
  Sample clicks;       // 1 for one who viewed, carted or saved an item after it was shown.
  Sample conversions;  // 1 for one who bought anything.
  Sample revenue;
};

struct ArmOutcome {
  std::optional<Interval> Lift(Sample Figures::* figure) const {
    return (beside_control.*figure).LiftOver(control.*figure);
  }

  std::string name;
  double planned_visitors = 0;
  size_t impressions = 0;
  Figures all;

  // This arm's visitors and the control's, of those who came while both arms had a share.
  Figures beside_control;
  Figures control;
};

// An experiment, or a placement while it had none, which is then one arm without a name.
struct PlacementOutcome {
  std::string placement;
  std::string experiment;
  absl::Time first = absl::InfiniteFuture();  // Of its impressions.
  absl::Time last = absl::InfinitePast();
  std::vector<ArmOutcome> arms;  // The control first.

  bool has_changed_shares = false;
  size_t in_several_arms = 0;  // They count for their first.
  size_t with_events = 0;      // Visitors that the log has at all.
  size_t after_the_log = 0;    // Visitors who came over an hour after its last event.
  size_t purchases = 0;
  size_t unpriced_purchases = 0;
  size_t on_the_first_day =
      0;  // Purchases that a log of dates alone cannot place after an impression.
};

struct Outcomes {
  std::vector<PlacementOutcome> all;  // By placement, and then oldest first.
  size_t impressions = 0;
  size_t without_placement = 0;  // These two are among those, and are not used.
  size_t without_key = 0;
  size_t unreadable = 0;
};

// Joins the impression logs at `paths` to the events, which `log` describes. `kinds` says which ids
// the routing keys may be. If that is both, a key that is one shopper's session and another's user
// is bad input.
absl::StatusOr<Outcomes> JoinImpressions(std::span<const std::string> paths,
                                         const VisitorEvents& events, const EventLog& log,
                                         uint8_t kinds);

}  // namespace spare
