#pragma once

#include "models/nn/retriever.h"

namespace spare {

// Computes what encoder.torchscript does, from that module's weights. It throws if they are
// missing.
EncoderTwin MakeNativeEncoder(const Script& encoder);

}  // namespace spare
