#pragma once

#include <memory>

#include "core/progress.h"

namespace spare {

// Shows progress on standard error: a bar on a terminal, and plain lines otherwise.
std::unique_ptr<Progress> MakeConsoleProgress();

}  // namespace spare
