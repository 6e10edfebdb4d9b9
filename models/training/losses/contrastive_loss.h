#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>

namespace spare {

// SPARE's Eq. 11, summed over the sessions. `items` has a row for each of Contrasts::items.
at::Tensor ContrastiveLoss(const at::Tensor& session_vectors, const at::Tensor& items,
                           int64_t positives, float tau);

}  // namespace spare
