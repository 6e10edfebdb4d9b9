#pragma once

#include <span>
#include <string_view>

#include "absl/status/statusor.h"
#include "models/model.h"

namespace spare {

// Every kind of model, the default first.
std::span<const Architecture> Architectures();

// An unknown name is an error that lists the known ones.
absl::StatusOr<const Architecture*> FindArchitecture(std::string_view name);

}  // namespace spare
