#pragma once

#include <string>

#include "models/neural/script.h"

namespace spare {

// Writes contiguous float tensors on the CPU in the safetensors format.
std::string ToSafetensors(const NamedTensors& tensors);

}  // namespace spare
