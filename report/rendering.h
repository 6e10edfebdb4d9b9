#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "nlohmann/json_fwd.hpp"
#include "report/outcomes.h"

// Outcomes in the forms that users see.
namespace spare {

// As docs/experiments.md describes it.
nlohmann::ordered_json ToJson(const Outcomes& outcomes);

// One HTML page that needs no other file and runs no script.
absl::StatusOr<std::string> RenderPage(const Outcomes& outcomes);

// What an outcome is of, and when.
std::string TitleOf(const PlacementOutcome& outcome);

// A row of headings, and then two for each arm: its estimates, and their intervals.
std::vector<std::vector<std::string>> TableOf(const PlacementOutcome& outcome);

}  // namespace spare
