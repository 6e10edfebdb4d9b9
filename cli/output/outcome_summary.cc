#include "cli/output/outcome_summary.h"

#include <iostream>

#include "cli/output/output.h"
#include "core/text.h"
#include "report/rendering.h"
#include "report/verdict.h"

namespace spare {

void PrintOutcomes(const Outcomes& outcomes) {
  for (const PlacementOutcome& outcome : outcomes.all) {
    std::cout << TitleOf(outcome) << ", from " << TimeText(outcome.first) << " to "
              << TimeText(outcome.last) << ":\n\n";
    PrintColumns(TableOf(outcome));
    std::cout << "\n";
    for (const ArmOutcome& arm : std::span(outcome.arms).subspan(1))
      std::cout << VerdictOn(outcome, arm).text << "\n";
    for (const std::string& warning : WarningsOn(outcome))
      std::cout << "Warning: " << warning << "\n";
    std::cout << "\n";
  }
  std::cout << "The ranges are 95% intervals over visitors.\n";
  for (const std::string& warning : WarningsOn(outcomes))
    std::cout << "Warning: " << warning << "\n";
}

}  // namespace spare
