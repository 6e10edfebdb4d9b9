#pragma once

#include <string>

#include "models/nn/script.h"

namespace spare {

// Writes contiguous float tensors on the CPU in the safetensors format.
std::string ToSafetensors(const NamedTensors& tensors);

}  // namespace spare
