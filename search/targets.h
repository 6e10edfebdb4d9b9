#pragma once

// Included before Highway. The kernels keep vectors in arrays, which scalable ones cannot be; those
// processors use NEON.
#define HWY_DISABLED_TARGETS (HWY_ALL_SVE | HWY_RVV | HWY_SCALAR | HWY_SSSE3)
