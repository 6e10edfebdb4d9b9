#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/outcomes.h"

// What outcomes mean, in sentences for a reader who knows no statistics.
namespace spare {

struct Verdict {
  enum class Kind : uint8_t { kUntrustworthy, kTooEarly, kUnclear, kBetter, kWorse };

  Kind kind;
  std::string text;
};

// For an arm of an experiment other than its control. It goes by revenue, or by conversion if no
// purchase has a price.
Verdict VerdictOn(const PlacementOutcome& outcome, const ArmOutcome& arm);

// The lift that a verdict goes by.
std::optional<Interval> MainLift(const PlacementOutcome& outcome, const ArmOutcome& arm);
inline bool HasRevenue(const PlacementOutcome& outcome) {
  return outcome.purchases == 0 || outcome.unpriced_purchases < outcome.purchases;
}

// Each reason to doubt the figures.
std::vector<std::string> WarningsOn(const PlacementOutcome& outcome);
std::vector<std::string> WarningsOn(const Outcomes& outcomes);

}  // namespace spare
