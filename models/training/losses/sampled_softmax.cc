#include "models/training/losses/sampled_softmax.h"

#include <ATen/ops/addmm.h>
#include <ATen/ops/softplus.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "search/tensors.h"

namespace spare {

SampledSoftmax::SampledSoftmax(const History& history, size_t sample_size, bool mixed_precision)
    : mixed_precision_(mixed_precision),
      chances_(history.items()),
      order_(history.items()),
      cumulative_(history.items()) {
  std::vector<double> weights(history.items());
  for (const ItemIndex item : history.events()) ++weights[item];
  for (double& weight : weights) weight = std::sqrt(weight);

  // Chances are in proportion to the weights and add up to the sample size, except that none is
  // above 1: what the most popular items cannot use goes to the rest.
  std::iota(order_.begin(), order_.end(), 0);
  std::ranges::stable_sort(order_, std::greater(), [&](ItemIndex item) { return weights[item]; });
  double weight_left = std::accumulate(weights.begin(), weights.end(), 0.0);
  auto draws_left = static_cast<double>(sample_size);
  for (const ItemIndex item : order_) {
    const double chance = std::min(draws_left * weights[item] / weight_left, 1.0);
    chances_[item] = static_cast<float>(chance);
    weight_left -= weights[item];
    draws_left -= chance;
  }
}

// Systematic sampling: the chances lie end to end, and points one apart pick the items.
std::span<const ItemIndex> SampledSoftmax::Draw(Random& random) {
  if (draws_until_shuffle_ == 0) {
    // The order decides which items are drawn together. Renewing it costs about as much as the
    // draws between.
    std::ranges::shuffle(order_, random.engine());
    double sum = 0;
    for (size_t i = 0; i < order_.size(); ++i) cumulative_[i] = sum += chances_[order_[i]];
    draws_until_shuffle_ = static_cast<size_t>(static_cast<double>(order_.size()) / sum) + 1;
  }
  --draws_until_shuffle_;

  sample_.clear();
  const double start = std::uniform_real_distribution<double>()(random.engine());
  for (auto found = cumulative_.begin();; ++found) {
    found = std::upper_bound(found, cumulative_.end(), start + static_cast<double>(sample_.size()));
    if (found == cumulative_.end()) break;
    sample_.push_back(order_[found - cumulative_.begin()]);
  }
  std::ranges::sort(sample_);
  return sample_;
}

at::Tensor SampledSoftmax::Loss(const at::Tensor& session_vectors, const at::Tensor& target_vectors,
                                const at::Tensor& sample_vectors,
                                const Rows<ItemIndex>& excluded_negatives) const {
  std::vector<float> log_weights;
  log_weights.reserve(sample_.size());
  for (const ItemIndex item : sample_) log_weights.push_back(-std::log(chances_[item]));
  std::vector<int64_t> struck_out;
  for (size_t row = 0; row < excluded_negatives.size(); ++row) {
    for (const ItemIndex item : excluded_negatives[row]) {
      const auto found = std::ranges::lower_bound(sample_, item);
      if (found == sample_.end() || *found != item) continue;
      struck_out.push_back(static_cast<int64_t>(row * sample_.size()) + (found - sample_.begin()));
    }
  }

  const at::Device device = session_vectors.device();
  const at::Tensor offsets = AsTensor(log_weights, device);
  const at::Tensor logits =
      mixed_precision_
          ? offsets.add(session_vectors.to(at::kBFloat16).mm(sample_vectors.to(at::kBFloat16).t()))
          : at::addmm(offsets, session_vectors, sample_vectors.t());
  // Autograd need not know of these: a struck-out exponential, and so its gradient, is next to
  // nothing, and a logit so high that the sum could overflow is still pushed down.
  constexpr float kNegligible = -50;
  constexpr float kHighest = 70;
  logits.detach()
      .view(-1)
      .index_fill_(0, AsTensor(struck_out, device), kNegligible)
      .clamp_max_(kHighest);
  const at::Tensor negatives = logits.exp_().sum(1).log();
  return at::softplus(negatives.sub(session_vectors.mul(target_vectors).sum(1))).mean();
}

}  // namespace spare
