#pragma once

#include "report/outcomes.h"

namespace spare {

// Prints each outcome's table, verdicts and warnings to standard output.
void PrintOutcomes(const Outcomes& outcomes);

}  // namespace spare
