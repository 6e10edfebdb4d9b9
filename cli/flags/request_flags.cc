#include "cli/flags/request_flags.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "cli/flags/shared_flags.h"
#include "core/catalog.h"
#include "core/status.h"
#include "core/text.h"
#include "data/formats/values.h"

namespace spare {
namespace {

absl::StatusOr<v1::Condition> ParseCondition(std::string_view flag, std::string_view text) {
  const size_t equals = text.find('=');
  if (equals != std::string_view::npos) {
    std::string_view name = text.substr(0, equals);
    const std::string_view rest = text.substr(equals + 1);
    v1::Condition condition;
    double number = 0;
    const bool is_min = absl::ConsumeSuffix(&name, ">");
    if (is_min || absl::ConsumeSuffix(&name, "<")) {
      if (const std::optional<double> date = CertainDate(rest)) {
        // A day alone lasts until its end.
        number = *date + (is_min || absl::StrContains(rest, ':') ? 0 : 86399);
      } else if (!absl::SimpleAtod(rest, &number)) {
        return BadInput(flag, " needs a number or a date such as 2024-01-31 after >= or <=, not ",
                        Quoted(rest));
      }
      is_min ? condition.set_min(number) : condition.set_max(number);
    } else {
      auto& values = absl::ConsumeSuffix(&name, "!") ? *condition.mutable_none_of()
                                                     : *condition.mutable_any_of();
      for (const std::string_view value : SplitValues(rest)) values.Add(std::string(value));
    }
    condition.set_attribute(absl::StripAsciiWhitespace(name));
    return condition;
  }
  return BadInput(flag,
                  " needs a condition such as brand=a|b, brand!=a, price>=10 or price<=50, not ",
                  Quoted(text));
}

}  // namespace

std::vector<Flag> RequestFlags::With(std::vector<Flag> others) {
  others.insert(
      others.end(),
      {StrategyFlag(strategy_),
       {.names = "-k,--k",
        .value = &k_,
        .help = "How many items to recommend; by default, 20",
        .max = kMaxK},
       {"--include-session-items", &include_session_items_, "Allow the session's own items"},
       {"--exclude", &excluded_, "Leave this item out. This and the next three may be repeated"},
       {"--where", &conditions_, "Only items with brand=a|b, brand!=a, price>=10 or price<=50"},
       {"--cap", &caps_, "At most so many for each value, as in brand=2"},
       {"--boost", &boosts_, "Multiply the odds under a condition, as in brand=a:1.5"},
       {.names = "--revenue-weight",
        .value = &revenue_weight_,
        .help = "From 0 to 1: how far to favour dearer items",
        .max = 1},
       {"--routing-key", &routing_key_,
        "Chooses an experiment's arm, and between a server's current version and its canary"},
       {"--placement", &placement_, "Ask for this stored placement"}});
  return others;
}

absl::StatusOr<v1::RecommendRequest> RequestFlags::Request() const {
  for (const auto& texts : {excluded_, conditions_, caps_, boosts_, {routing_key_, placement_}}) {
    if (const auto bad = std::ranges::find_if_not(texts, IsUtf8); bad != texts.end())
      return BadInput(Quoted(*bad), " is not UTF-8");
  }
  v1::RecommendRequest request;
  SPARE_ASSIGN_OR_RETURN(const v1::Strategy strategy, ChooseStrategy(strategy_));
  if (!strategy_.empty()) request.set_strategy(strategy);
  request.set_placement(placement_);
  request.set_revenue_weight(revenue_weight_);
  request.set_k(k_);
  request.set_include_session_items(include_session_items_);
  request.set_routing_key(routing_key_);
  for (const std::string& id : excluded_) request.mutable_filter()->add_exclude_item_ids(id);
  for (const std::string& text : conditions_) {
    SPARE_ASSIGN_OR_RETURN(*request.mutable_filter()->add_conditions(),
                           ParseCondition("--where", text));
  }
  for (const std::string& text : caps_) {
    const size_t equals = text.rfind('=');
    int most = 0;
    if (equals == std::string::npos || !absl::SimpleAtoi(text.substr(equals + 1), &most))
      return BadInput("--cap needs an attribute and a number, such as brand=2, not ", Quoted(text));
    v1::Cap& cap = *request.add_caps();
    cap.set_attribute(text.substr(0, equals));
    cap.set_max_per_value(most);
  }
  for (const std::string& text : boosts_) {
    const size_t colon = text.rfind(':');
    double factor = 0;
    if (colon == std::string::npos || !absl::SimpleAtod(text.substr(colon + 1), &factor))
      return BadInput("--boost needs a condition and a factor, such as brand=a:1.5, not ",
                      Quoted(text));
    v1::Boost& boost = *request.add_boosts();
    boost.set_factor(factor);
    SPARE_ASSIGN_OR_RETURN(*boost.mutable_condition(),
                           ParseCondition("--boost", text.substr(0, colon)));
  }
  SPARE_RETURN_IF_ERROR(CheckLimits(request));
  return request;
}

}  // namespace spare
