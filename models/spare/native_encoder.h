#pragma once

#include "models/nn/encoder.h"

namespace spare {

// Computes what encoder.torchscript does, from the network's bare weights. For a few rows, LibTorch
// spends far longer on dispatch than on the sums.
std::unique_ptr<Encoder> MakeNativeEncoder(const Network& network);

}  // namespace spare
