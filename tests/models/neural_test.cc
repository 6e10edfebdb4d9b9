#include <ATen/ops/allclose.h>
#include <ATen/ops/cross_entropy_loss.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/ones.h>

#include <cmath>
#include <numeric>

#include "graph/item_graph.h"
#include "models/neural/embeddings.h"
#include "models/neural/item_table.h"
#include "models/neural/random.h"
#include "models/neural/sampled_softmax.h"
#include "scoring/tensors.h"
#include "tests/support/support.h"

namespace spare {
namespace {

bool Close(const at::Tensor& a, const at::Tensor& b) { return at::allclose(a, b, 1e-4, 1e-5); }

class Neural : public testing::Test {
 protected:
  at::Tensor RowsOf(const at::Tensor& table, Session items) const {
    return table.index_select(0, CopyToTensor(items, at::kCPU));
  }

  std::mt19937 engine_{1};
  EventLog log_ = RandomLog(100, 60, engine_);
  History history_{log_.sessions};
  int64_t items_ = static_cast<int64_t>(history_.items());
  Random random_{1, at::kCPU};
};

TEST_F(Neural, DropoutDropsItsShareAndKeepsTheMean) {
  const at::Tensor dropped = random_.Dropout(at::ones({1001, 99}), 0.2);
  EXPECT_NEAR(dropped.eq(0).to(at::kFloat).mean().item<float>(), 0.2, 0.01);
  EXPECT_NEAR(dropped.mean().item<float>(), 1, 0.01);
}

TEST_F(Neural, ASampleOfAllItemsGivesTheFullSoftmax) {
  SampledSoftmax softmax(history_, 1000);
  const at::Tensor table = random_.Uniform({items_, 8}, 1);
  const at::Tensor sessions = random_.Uniform({3, 8}, 2).requires_grad_();
  const std::vector<ItemIndex> targets = {4, 0, 4};
  const Session sample = softmax.Draw(random_);
  ASSERT_EQ(sample.size(), items_);

  Rows<ItemIndex> not_rivals;
  for (const ItemIndex& target : targets) not_rivals.Add({&target, 1});
  const at::Tensor loss =
      softmax.Loss(sessions, RowsOf(table, targets), RowsOf(table, sample), not_rivals);
  loss.backward();
  const at::Tensor gradient = std::exchange(sessions.mutable_grad(), {});
  const at::Tensor full =
      at::cross_entropy_loss(sessions.mm(table.t()), AsTensor(targets, at::kCPU).to(at::kLong));
  full.backward();
  EXPECT_TRUE(Close(loss, full));
  EXPECT_TRUE(Close(gradient, sessions.grad()));
}

TEST_F(Neural, ASmallSampleEstimatesTheSumOverRivalsWithoutBias) {
  SampledSoftmax softmax(history_, 10);
  const at::Tensor table = random_.Uniform({items_, 4}, 1);
  const at::Tensor session = random_.Uniform({1, 4}, 1);
  const at::Tensor target = session.mul(0);  // So that the loss is log(1 + the sum).
  const Rows<ItemIndex> not_rivals({0, 2}, {0, 1});
  constexpr int kDraws = 4000;
  double mean = 0;
  for (int draw = 0; draw < kDraws; ++draw) {
    const Session sample = softmax.Draw(random_);
    ASSERT_NEAR(static_cast<double>(sample.size()), 10, 1);
    mean += std::expm1(
                softmax.Loss(session, target, RowsOf(table, sample), not_rivals).item<double>()) /
            kDraws;
  }
  const auto expected = session.mm(table.slice(0, 2).t()).exp().sum().item<double>();
  EXPECT_NEAR(mean, expected, 0.02 * expected);
}

TEST_F(Neural, TheCpuLoopStepsEmbeddingsAsTheOperatorsDo) {
  const at::Tensor start = random_.Uniform({10, 21}, 1);
  Embeddings loop(start.clone());
  Embeddings operators(start.clone());
  for (const std::vector<int64_t>& rows : {std::vector<int64_t>{3, 1, 9, 0, 5, 6}, {1}, {2, 3}}) {
    const at::Tensor gradient = random_.Uniform({std::ssize(rows), 21}, 0.1);
    loop.Step(rows, gradient, {0.1F, 0.01F});
    operators.StepWithOperators(rows, gradient, {0.1F, 0.01F});
  }
  EXPECT_TRUE(Close(loop.weights(), operators.weights()));
  EXPECT_FALSE(Close(loop.weights()[3], start[3]));
  EXPECT_TRUE(loop.weights()[4].equal(start[4]));
}

TEST_F(Neural, TheSparseConvolutionAndItsUpdateMatchADenseMatrix) {
  const Rows<Neighbour> neighbours = ItemGraph::Build(history_, {}, 5).neighbours();
  const at::Tensor dense = at::eye(items_);
  for (int64_t item = 0; item < items_; ++item) {
    for (const Neighbour& neighbour : neighbours[item])
      dense[item][neighbour.item].fill_(neighbour.strength);
  }
  const at::Tensor start = random_.Uniform({items_, 6}, 1);
  ItemTable table(start.clone());
  table.SetGraph(neighbours);
  const std::vector<ItemIndex> batch = {7, 2, 30};
  EXPECT_TRUE(Close(table.Convolve(batch), RowsOf(dense, batch).mm(start)));

  const at::Tensor gradient = random_.Uniform({3, 6}, 1);
  table.Update(batch, gradient, {0.1F, 0});
  Embeddings expected(start.clone());
  std::vector<int64_t> all(items_);
  std::iota(all.begin(), all.end(), 0);
  expected.Step(all, RowsOf(dense, batch).t().mm(gradient), {0.1F, 0});
  const at::Tensor convolved = dense.mm(expected.weights());
  EXPECT_TRUE(Close(AsTensor(table.Vectors().values, at::kCPU).view({-1, 6}),
                    convolved.div(convolved.norm(2, 1, true))));
}

}  // namespace
}  // namespace spare
