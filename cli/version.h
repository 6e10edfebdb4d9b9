#pragma once

#include <string>

namespace spare {

// What --version prints.
std::string VersionText();

}  // namespace spare
