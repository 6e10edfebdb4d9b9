#include "models/training/losses/contrastive_loss.h"

#include <ATen/ops/stack.h>

namespace spare {

// With z a session and h its last item, an item x scores cos(h + z, z + x). That is written out in
// dot products, and items are of unit length, so the sums z + x are never made.
at::Tensor ContrastiveLoss(const at::Tensor& session_vectors, const at::Tensor& items,
                           int64_t positives, float tau) {
  const at::Tensor& z = session_vectors;
  const at::Tensor grouped = items.view({z.size(0), -1, z.size(1)});
  const at::Tensor anchor = grouped.select(1, 0).add(z);
  const std::vector<at::Tensor> dots =
      at::stack({anchor, z}, 1).bmm(grouped.transpose(1, 2)).slice(2, 1).unbind(1);
  const auto dot = [](const at::Tensor& a, const at::Tensor& b) {
    return a.mul(b).sum(1, /*keepdim=*/true);
  };

  const at::Tensor squares = dot(z, z).add(1).add(dots[1], 2).mul(dot(anchor, anchor));
  const at::Tensor logits =
      dots[0].add(dot(anchor, z)).mul(squares.clamp_min(1e-12).rsqrt()).div(tau);
  return logits.logsumexp(1).sub(logits.narrow(1, 0, positives).logsumexp(1)).sum();
}

}  // namespace spare
