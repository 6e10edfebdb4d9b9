#pragma once

#include "recommend/call.h"

namespace spare {

// A rough guess at the work of answering `call` and encoding its reply, as a number of plain
// requests. It is at least 1. The call must have its recommender, unless it has failed.
double CostOf(const Call& call);

}  // namespace spare
