#pragma once

#include "models/neural/first_stage.h"

namespace spare {

// Computes what encoder.torchscript does, from that module's weights. It throws if they are
// missing.
EncoderTwin MakeEncoderTwin(const Script& encoder);

}  // namespace spare
