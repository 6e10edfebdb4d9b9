#include "report/rendering.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/str_format.h"
#include "core/status.h"
#include "core/text.h"
#include "inja/inja.hpp"
#include "report/verdict.h"

namespace spare {
namespace {

using Json = nlohmann::ordered_json;

constexpr char kTemplate[] =
#include "report/page.html.inc"
    ;

// In the order of Verdict::Kind.
constexpr std::array kVerdicts = {"untrustworthy", "too_early", "unclear", "better", "worse"};

const char* NameOf(const Verdict& verdict) { return kVerdicts[static_cast<size_t>(verdict.kind)]; }

Json LiftJson(const std::optional<Interval>& lift) {
  if (!lift) return nullptr;
  return {{"estimate", lift->estimate}, {"low", lift->low}, {"high", lift->high}};
}

Json ArmJson(const ArmOutcome& arm) {
  Json json = {{"name", arm.name},
               {"visitors", arm.all.clicks.size()},
               {"impressions", arm.impressions},
               {"buyers", arm.all.conversions.positives()}};
  for (const auto& [name, interval] : {std::pair("click_rate", arm.all.clicks.Rate()),
                                       {"conversion_rate", arm.all.conversions.Rate()},
                                       {"revenue_per_visitor", arm.all.revenue.Mean()}}) {
    json[name] = interval.estimate;
    json[absl::StrCat(name, "_interval")] = {{"low", interval.low}, {"high", interval.high}};
  }
  return json;
}

Json ExperimentJson(const PlacementOutcome& outcome) {
  Json json = {{"name", outcome.experiment}, {"placement", outcome.placement}};
  const ArmOutcome& control = outcome.arms.front();
  for (const ArmOutcome& arm : outcome.arms) {
    Json& own = json["arms"].emplace_back(ArmJson(arm));
    own["planned_visitors"] = arm.planned_visitors;
    if (&arm == &control) continue;
    own["click_lift"] = LiftJson(arm.Lift(&Figures::clicks));
    own["conversion_lift"] = LiftJson(arm.Lift(&Figures::conversions));
    own["revenue_lift"] = LiftJson(arm.Lift(&Figures::revenue));
    own["verdict"] = NameOf(VerdictOn(outcome, arm));
  }
  return json;
}

// The bar of a lift's interval, in percent of a track whose middle is no difference.
inja::json BarOf(const Interval& lift) {
  const double reach = std::clamp(1.15 * std::max(-lift.low, lift.high), 0.01, 3.0);
  const auto at = [&](double value) { return 50 + 50 * std::clamp(value / reach, -1.0, 1.0); };
  return {
      {"left", at(lift.low)}, {"width", at(lift.high) - at(lift.low)}, {"mark", at(lift.estimate)}};
}

}  // namespace

Json ToJson(const Outcomes& outcomes) {
  Json json = {{"experiments", Json::array()},
               {"placements", Json::array()},
               {"impressions", outcomes.impressions},
               {"impressions_without_placement", outcomes.without_placement},
               {"warnings", WarningsOn(outcomes)}};
  for (const PlacementOutcome& outcome : outcomes.all) {
    const bool is_experiment = !outcome.experiment.empty();
    Json own = is_experiment ? ExperimentJson(outcome) : ArmJson(outcome.arms.front());
    if (!is_experiment) own["name"] = outcome.placement;
    own["first_impression"] = absl::FormatTime(outcome.first, absl::UTCTimeZone());
    own["last_impression"] = absl::FormatTime(outcome.last, absl::UTCTimeZone());
    own["warnings"] = WarningsOn(outcome);
    json[is_experiment ? "experiments" : "placements"].push_back(own);
  }
  return json;
}

std::string TitleOf(const PlacementOutcome& outcome) {
  return outcome.experiment.empty()
             ? absl::StrCat("Placement ", Quoted(outcome.placement), ", outside any experiment")
             : absl::StrCat("Experiment ", Quoted(outcome.experiment), " on the placement ",
                            Quoted(outcome.placement));
}

std::vector<std::vector<std::string>> TableOf(const PlacementOutcome& outcome) {
  const bool compares = outcome.arms.size() > 1;
  std::vector<std::vector<std::string>> rows = {
      {compares ? "arm" : "", "visitors", "clicked", "bought", "revenue per visitor"}};
  if (compares)
    rows.front().emplace_back(HasRevenue(outcome) ? "revenue against the control"
                                                  : "buyers against the control");
  for (const ArmOutcome& arm : outcome.arms) {
    std::vector<std::string> estimates = {compares ? arm.name : "all",
                                          absl::StrCat(arm.all.clicks.size())};
    std::vector<std::string> intervals(2);
    const auto add = [&](const Interval& interval, const auto& format) {
      estimates.push_back(format(interval.estimate));
      intervals.push_back(absl::StrCat(format(interval.low), " to ", format(interval.high)));
    };
    for (const Sample* rate : {&arm.all.clicks, &arm.all.conversions})
      add(rate->Rate(), [](double value) { return absl::StrFormat("%.1f%%", 100 * value); });
    add(arm.all.revenue.Mean(), [](double value) { return absl::StrFormat("%.2f", value); });
    if (const auto lift = MainLift(outcome, arm); lift && &arm != &outcome.arms.front())
      add(*lift, [](double value) { return absl::StrFormat("%+.1f%%", 100 * value); });
    for (std::vector<std::string>* row : {&estimates, &intervals}) {
      row->resize(rows.front().size());
      rows.push_back(std::move(*row));
    }
  }
  return rows;
}

absl::StatusOr<std::string> RenderPage(const Outcomes& outcomes) {
  inja::json data = {{"warnings", WarningsOn(outcomes)}};
  for (const PlacementOutcome& outcome : outcomes.all) {
    inja::json section = {{"title", TitleOf(outcome)},       {"first", TimeText(outcome.first)},
                          {"last", TimeText(outcome.last)},  {"rows", TableOf(outcome)},
                          {"warnings", WarningsOn(outcome)}, {"verdicts", inja::json::array()}};
    for (const ArmOutcome& arm : std::span(outcome.arms).subspan(1)) {
      const Verdict verdict = VerdictOn(outcome, arm);
      inja::json own = {{"kind", NameOf(verdict)}, {"text", verdict.text}};
      if (const auto lift = MainLift(outcome, arm); lift && verdict.kind >= Verdict::Kind::kUnclear)
        own["bar"] = BarOf(*lift);
      section["verdicts"].push_back(own);
    }
    data["sections"].push_back(section);
  }
  return Catching("the report", [&]() -> absl::StatusOr<std::string> {
    inja::Environment environment;
    environment.set_html_autoescape(true);
    return environment.render(kTemplate, data);
  });
}

}  // namespace spare
