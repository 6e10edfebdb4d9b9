#include "report/verdict.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/text.h"

namespace spare {
namespace {

// With fewer in an arm, a single large order decides the interval.
constexpr size_t kLeastBuyers = 30;

constexpr double kUnlikelySplit = 0.001;

size_t VisitorsOf(const PlacementOutcome& outcome) {
  size_t visitors = 0;
  for (const ArmOutcome& arm : outcome.arms) visitors += arm.all.clicks.size();
  return visitors;
}

bool IsSplitAsPlanned(const PlacementOutcome& outcome) {
  std::vector<double> counts;
  std::vector<double> planned;
  for (const ArmOutcome& arm : outcome.arms) {
    counts.push_back(static_cast<double>(arm.all.clicks.size()));
    planned.push_back(arm.planned_visitors);
  }
  return ChanceOfSplit(counts, planned) >= kUnlikelySplit;
}

bool HasFewBuyers(const Figures& figures) { return figures.conversions.positives() < kLeastBuyers; }

void WarnOfDesign(const PlacementOutcome& outcome, std::vector<std::string>& warnings) {
  if (!IsSplitAsPlanned(outcome)) {
    const auto describe = [](std::string* out, const ArmOutcome& arm) {
      absl::StrAppendFormat(out, "%s has %d visitors where about %.0f were expected",
                            Quoted(arm.name), arm.all.clicks.size(), arm.planned_visitors);
    };
    warnings.push_back(absl::StrCat(
        "The split is not as planned: ", absl::StrJoin(outcome.arms, ", and ", describe),
        ". Calls to one arm may be failing, or a part of the impression log may be missing."));
  }
  std::vector<std::string> small;
  for (const ArmOutcome& arm : outcome.arms) {
    if (arm.planned_visitors > 0 && HasFewBuyers(arm.all))
      small.push_back(absl::StrCat(Quoted(arm.name), " has ", arm.all.conversions.positives()));
  }
  if (!small.empty()) {
    warnings.push_back(absl::StrCat("It is too early to tell. Each arm needs at least ",
                                    kLeastBuyers, " buyers, and ", absl::StrJoin(small, ", and "),
                                    "."));
  }
  if (outcome.has_changed_shares) {
    warnings.push_back(absl::StrCat(
        "The arms' shares changed during the experiment. An arm is compared with the control only "
        "on visitors who came while both had a share. ",
        outcome.in_several_arms, " visitors saw more than one arm, and count for their first."));
  }
}

}  // namespace

std::optional<Interval> MainLift(const PlacementOutcome& outcome, const ArmOutcome& arm) {
  return HasRevenue(outcome) ? arm.Lift(&Figures::revenue) : arm.Lift(&Figures::conversions);
}

Verdict VerdictOn(const PlacementOutcome& outcome, const ArmOutcome& arm) {
  using enum Verdict::Kind;
  const std::string own = Quoted(arm.name);
  const std::string control = Quoted(outcome.arms.front().name);
  if (!IsSplitAsPlanned(outcome))
    return {kUntrustworthy, absl::StrCat(own, " cannot be compared with ", control,
                                         ", since the visitors were not split as planned.")};
  const std::optional<Interval> lift = MainLift(outcome, arm);
  if (!lift || HasFewBuyers(arm.beside_control) || HasFewBuyers(arm.control))
    return {kTooEarly, absl::StrCat("It is too early to tell whether ", own, " does better than ",
                                    control, ".")};
  const char* const what = HasRevenue(outcome) ? "revenue per visitor" : "buyers per visitor";
  const auto percent = [](double fraction) {
    return absl::StrFormat("%.1f%%", 100 * std::abs(fraction));
  };
  if (lift->low <= 0 && lift->high >= 0) {
    return {
        kUnclear,
        absl::StrFormat(
            "There is no clear difference yet: %s could bring from %s less to %s more %s than %s.",
            own, percent(lift->low), percent(lift->high), what, control)};
  }
  const bool is_better = lift->low > 0;
  return {
      is_better ? kBetter : kWorse,
      absl::StrFormat("%s brings %s %s %s than %s. The true figure is likely between %s and %s.",
                      own, percent(lift->estimate), is_better ? "more" : "less", what, control,
                      percent(is_better ? lift->low : lift->high),
                      percent(is_better ? lift->high : lift->low))};
}

std::vector<std::string> WarningsOn(const PlacementOutcome& outcome) {
  std::vector<std::string> warnings;
  const size_t visitors = VisitorsOf(outcome);
  if (outcome.with_events == 0) {
    warnings.emplace_back(
        "The log has no event of any of these visitors. A request's routing_key must be the "
        "session id or the user id that the log has.");
  } else if (100 * outcome.after_the_log > visitors) {
    warnings.push_back(absl::StrCat(outcome.after_the_log, " of the ", visitors,
                                    " visitors came after the log's last event, so all rates are "
                                    "too low. Use a newer log, or check its time zone."));
  }
  if (outcome.unpriced_purchases > 0) {
    warnings.push_back(absl::StrCat(outcome.unpriced_purchases, " of the ", outcome.purchases,
                                    " purchases have no price, and add nothing to the revenue."));
  }
  if (outcome.on_the_first_day > 0) {
    warnings.push_back(absl::StrCat("The log has dates but no times of day, so ",
                                    outcome.on_the_first_day,
                                    " purchases on the day of a visitor's first impression are "
                                    "left out. Export it with times."));
  }
  if (!outcome.experiment.empty()) WarnOfDesign(outcome, warnings);
  return warnings;
}

std::vector<std::string> WarningsOn(const Outcomes& outcomes) {
  std::vector<std::string> warnings;
  if (outcomes.without_key > 0) {
    warnings.push_back(
        absl::StrCat(outcomes.without_key, " of the ", outcomes.impressions,
                     " impressions had a placement but no routing_key, and are left out."));
  }
  if (outcomes.unreadable > 0)
    warnings.push_back(
        absl::StrCat(outcomes.unreadable, " lines of the impression log are unreadable."));
  return warnings;
}

}  // namespace spare
