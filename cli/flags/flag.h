#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace spare {

// A flag such as "--store", or positional arguments such as "LOG". What `value` points to holds
// the default, and receives what the user gives.
struct Flag {
  std::string names;
  std::variant<bool*, int*, double*, std::string*, std::vector<int>*, std::vector<std::string>*>
      value;
  std::string help;
  bool required = false;

  // For numbers.
  int min = 0;
  int max = 1 << 30;

  // If the command line has this other flag, the environment and the file do not set this one.
  std::string_view yields_to;
};

}  // namespace spare
