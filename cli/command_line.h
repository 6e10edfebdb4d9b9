#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "absl/status/status.h"
#include "cli/commands/command.h"

namespace spare {

struct Verb {
  std::string_view group;  // Empty, or the name of an earlier verb without `make`.
  std::string_view name;
  std::string_view summary;
  std::unique_ptr<Command> (*make)() = nullptr;
};

// Runs the verb that `argv` names, or prints help. A flag that is not on the command line comes
// from SPARE_<FLAG> in the environment, or else from the TOML file of --config.
absl::Status RunCommandLine(std::span<const Verb> verbs, int argc, const char* const* argv);

}  // namespace spare
