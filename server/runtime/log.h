#pragma once

#include <functional>
#include <string>

namespace spare {

// Takes one line for the operator, from any thread. One that needs attention starts with "Warning:
// ".
using Log = std::function<void(const std::string& line)>;

}  // namespace spare
