#pragma once

#include "spare/store/v1/version.pb.h"

namespace spare {

// Format 1 listed bare blobs, and their names implied the rest. This describes them as components,
// which is all that an upgrade takes: the bytes are the same in both formats.
void UpgradeFormat1(store::v1::Manifest& manifest);

}  // namespace spare
