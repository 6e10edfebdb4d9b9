#pragma once

#include "cli/command_line.h"

namespace spare {

// `verbs` must outlive the command.
std::unique_ptr<Command> MakeCompletions(std::span<const Verb> verbs);

}  // namespace spare
