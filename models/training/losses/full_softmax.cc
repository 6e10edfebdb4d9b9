#include "models/training/losses/full_softmax.h"

#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/softplus.h>
#include <ATen/ops/zeros.h>

#include <algorithm>
#include <limits>
#include <vector>

#include "models/training/losses/softmax_kernels.h"

namespace spare {
namespace {

using kernels::Matrix;

constexpr int64_t kBlock = 64;  // Items.
constexpr float kStruckOut = std::numeric_limits<float>::lowest();

int64_t RoundUp(int64_t count, size_t unit) {
  return static_cast<int64_t>((count + unit - 1) / unit * unit);
}

at::Tensor Padded(const at::Tensor& matrix, int64_t rows, int64_t width) {
  return at::constant_pad_nd(matrix, {0, width - matrix.size(1), 0, rows - matrix.size(0)})
      .contiguous();
}

Matrix View(const at::Tensor& matrix) {
  return {matrix.mutable_data_ptr<float>(), static_cast<size_t>(matrix.size(0)),
          static_cast<size_t>(matrix.size(1))};
}

// The two passes of one step. Each thread takes a fixed share of the blocks, so sums are
// repeatable.
class Passes {
 public:
  Passes(const at::Tensor& items, int64_t sessions, bool unit, int threads)
      : items_(View(items)),
        unit_(unit),
        threads_(threads),
        sessions_(sessions),
        blocks_(RoundUp(items.size(0), kBlock) / kBlock),
        width_(RoundUp(items.size(1), kernels::FloatLanes())),
        odds_(at::empty({blocks_ * kBlock, RoundUp(sessions, kernels::FloatLanes())})),
        scales_(items_.rows) {}

  // For each session, the sum of its negatives' odds against its target, and their vectors weighted
  // so.
  std::pair<at::Tensor, at::Tensor> Forward(const at::Tensor& sessions,
                                            const at::Tensor& target_logits,
                                            const Rows<ItemIndex>& excluded_negatives) {
    const int64_t columns = odds_.size(1);
    const at::Tensor transposed = Padded(sessions.t(), sessions.size(1), columns);
    const at::Tensor shifts = Padded(target_logits.unsqueeze(0), 1, columns);
    const at::Tensor sums = at::zeros({threads_, columns});
    const at::Tensor weighted =
        at::zeros({threads_, RoundUp(sessions_, kernels::kRowGroup), width_});
    const at::Tensor copies = at::zeros({threads_, kBlock, width_});
    const auto struck_out = GroupIntoRows<int64_t>(blocks_, [&](const auto& emit) {
      for (int64_t s = 0; s < sessions_; ++s) {
        for (const ItemIndex item : excluded_negatives[s])
          emit(item / kBlock, item % kBlock * columns + s);
      }
    });
    InShares([&](int share, int64_t first, int64_t end) {
      const Matrix copy = View(copies[share]);
      const Matrix own = View(weighted[share]);
      for (int64_t block = first; block < end; ++block) {
        const Matrix odds = Odds(block);
        kernels::CopyRows(items_[block * kBlock], items_.width, unit_, copy, Scales(block));
        kernels::Multiply(copy, View(transposed), odds);
        for (const int64_t place : struck_out[block]) odds.values[place] = kStruckOut;
        std::fill(odds[Scales(block).size()], odds[kBlock], kStruckOut);
        kernels::ExpColumns(odds, View(shifts).values, View(sums)[share]);
        kernels::AddTransposedProduct(odds, copy, own);
      }
    });
    return {sums.sum(0).narrow(0, 0, sessions_),
            weighted.sum(0).narrow(0, 0, sessions_).narrow(1, 0, sessions.size(1))};
  }

  // Writes each item's gradient: the rows of `pulls`, weighted by its odds in each session.
  void Backward(const at::Tensor& pulls, const at::Tensor& gradient) {
    const at::Tensor padded = Padded(pulls, sessions_, width_);
    const at::Tensor products = at::empty({threads_, kBlock, width_});
    InShares([&](int share, int64_t first, int64_t end) {
      const Matrix product = View(products[share]);
      for (int64_t block = first; block < end; ++block) {
        kernels::Multiply(Odds(block), View(padded), product);
        kernels::CopyRowsBackward(items_[block * kBlock], items_.width, unit_, product,
                                  Scales(block), View(gradient)[block * kBlock]);
      }
    });
  }

 private:
  template <typename Work>
  void InShares(const Work& work) const {
#pragma omp parallel for schedule(static)
    for (int share = 0; share < threads_; ++share) {
      work(share, blocks_ * share / threads_, blocks_ * (share + 1) / threads_);
    }
  }

  Matrix Odds(int64_t block) const {
    const Matrix all = View(odds_);
    return {all[block * kBlock], kBlock, all.width};
  }

  std::span<float> Scales(int64_t block) {
    return std::span(scales_).subspan(block * kBlock,
                                      std::min<size_t>(kBlock, items_.rows - block * kBlock));
  }

  Matrix items_;
  bool unit_;
  int threads_;
  int64_t sessions_;
  int64_t blocks_;
  int64_t width_;
  at::Tensor odds_;  // A row for each item, and a column for each session.
  std::vector<float> scales_;
};

}  // namespace

FullSoftmax::Result FullSoftmax::Loss(const at::Tensor& session_vectors,
                                      const at::Tensor& target_vectors,
                                      const at::Tensor& item_vectors,
                                      const Rows<ItemIndex>& excluded_negatives) const {
  const at::Tensor sessions = session_vectors.detach();
  const at::Tensor target_logits = session_vectors.mul(target_vectors).sum(1);
  Passes passes(item_vectors, sessions.size(0), unit_items_, threads_);
  const auto [odds, weighted] =
      passes.Forward(sessions, target_logits.detach(), excluded_negatives);

  Result result = {.item_gradient = at::empty_like(item_vectors)};
  passes.Backward(sessions.div(odds.add(1).mul(sessions.size(0)).unsqueeze(1)),
                  result.item_gradient);

  // This has the gradient of log(odds), so adding it less itself gives autograd that and no value.
  const at::Tensor slope =
      session_vectors.mul(weighted.div(odds.unsqueeze(1))).sum(1).sub(target_logits);
  result.loss = at::softplus(odds.log().add(slope.sub(slope.detach()))).mean();
  return result;
}

}  // namespace spare
