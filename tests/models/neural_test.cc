#include <ATen/ops/allclose.h>
#include <ATen/ops/cross_entropy_loss.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/ones.h>

#include <cmath>
#include <numeric>

#include "hwy/targets.h"
#include "models/training/layers/convolution.h"
#include "models/training/layers/embeddings.h"
#include "models/training/layers/item_table.h"
#include "models/training/layers/random.h"
#include "models/training/losses/contrastive_loss.h"
#include "models/training/losses/full_softmax.h"
#include "models/training/losses/sampled_softmax.h"
#include "search/tensors.h"
#include "tests/support/support.h"

namespace spare {
namespace {

bool Close(const at::Tensor& a, const at::Tensor& b) { return at::allclose(a, b, 1e-4, 1e-5); }

at::Tensor Dense(const Rows<Term>& matrix) {
  std::vector<float> values(matrix.size() * matrix.size());
  for (size_t row = 0; row < matrix.size(); ++row) {
    for (const Term& term : matrix[row]) values[row * matrix.size() + term.column] += term.weight;
  }
  return CopyToTensor(values, at::kCPU).view({std::ssize(matrix), -1});
}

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

  Rows<ItemIndex> excluded_negatives;
  for (const ItemIndex& target : targets) excluded_negatives.Add({&target, 1});
  const at::Tensor loss =
      softmax.Loss(sessions, RowsOf(table, targets), RowsOf(table, sample), excluded_negatives);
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
  const Rows<ItemIndex> excluded_negatives({0, 2}, {0, 1});
  constexpr int kDraws = 4000;
  double mean = 0;
  for (int draw = 0; draw < kDraws; ++draw) {
    const Session sample = softmax.Draw(random_);
    ASSERT_NEAR(static_cast<double>(sample.size()), 10, 1);
    mean += std::expm1(softmax.Loss(session, target, RowsOf(table, sample), excluded_negatives)
                           .item<double>()) /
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

TEST_F(Neural, AdamMovesUntouchedRowsAsAStepWorkedOnPaper) {
  Embeddings embeddings(at::ones({2, 1}), Embeddings::Optimiser::kAdam);
  // A first step moves each weight by the rate, against the sign of its gradient plus its penalty.
  embeddings.Step(std::vector<int64_t>{1}, at::ones({1, 1}).neg(), {0.25F, 0.5F});
  EXPECT_TRUE(Close(embeddings.weights().view(-1), AsTensor(std::vector{0.75F, 1.25F}, at::kCPU)));
}

TEST_F(Neural, TheSparseConvolutionAndItsUpdateMatchADenseMatrix) {
  const Settings settings = Must(Settings::Parse(kGraphSettings, Ids{"neighbours=2"}));
  const Rows<Term> matrix = Must(Convolution::Build(history_, GraphOptions(settings), 1)).matrix;
  const at::Tensor once = Dense(matrix);
  const std::vector<ItemIndex> batch = {7, 2, 30};
  std::vector<ItemIndex> all(items_);
  std::iota(all.begin(), all.end(), 0);

  for (const size_t layers : {1, 2, 3}) {
    at::Tensor dense = once;
    if (layers > 1) {
      dense = at::eye(items_);
      for (int64_t power = 1; power <= layers; ++power) dense = dense.add(once.matrix_power(power));
      dense = dense.div(static_cast<double>(layers + 1));
    }
    const at::Tensor start = random_.Uniform({items_, 6}, 1);
    Embeddings expected(start, Embeddings::Optimiser::kAdam);
    ItemTable table(expected);
    table.SetMatrix(matrix, layers);
    const ItemTable::Plan plan = table.PlanFor(batch);
    EXPECT_TRUE(Close(table.Convolve(plan), RowsOf(dense, batch).mm(start)));

    for (int step = 0; step < 3; ++step) {
      const at::Tensor gradient = random_.Uniform({3, 6}, 1);
      table.Update(table.Backward(plan, gradient), {0.1F, 0.1F});
      expected.Step(std::vector<int64_t>(all.begin(), all.end()),
                    RowsOf(dense, batch).t().mm(gradient), {0.1F, 0.1F});
    }
    EXPECT_TRUE(Close(table.Convolve(table.PlanFor(all)), dense.mm(expected.weights()))) << layers;
  }
}

TEST_F(Neural, ThePapersConvolutionMatchesAMatrixWorkedOnPaper) {
  // With I added, the counts are a: 1 3 0, b: 0 2 1 and c: 0 0 1, and the rows sum to 4, 3 and 1.
  const EventLog log = LogOf({"a b b c", "a b", "a b"});
  const Settings settings = Must(Settings::Parse(kGraphSettings, Ids{"graph=paper"}));
  const std::vector expected = {
      1 / 4.0F, 3 / std::sqrt(12.0F), 0.0F, 0.0F, 2 / 3.0F, 1 / std::sqrt(3.0F), 0.0F, 0.0F, 1.0F};
  EXPECT_TRUE(
      Close(Dense(Must(Convolution::Build(History(log.sessions), GraphOptions(settings), 1)).matrix)
                .view(-1),
            AsTensor(expected, at::kCPU)));
}

TEST_F(Neural, TheFullSoftmaxMatchesAutogradOnEveryInstructionSet) {
  for (int64_t left = hwy::SupportedTargets(); left != 0; left &= left - 1) {
    hwy::SetSupportedTargetsForTest(left);
    for (int round = 0; round < 6; ++round) {
      const bool unit = round % 2 == 0;
      const auto items = static_cast<int64_t>(3 + engine_() % 300);
      const auto width = static_cast<int64_t>(2 + engine_() % 110);
      const at::Tensor table = random_.Uniform({items, width}, 1).requires_grad_();
      const at::Tensor sessions =
          random_.Uniform({1 + static_cast<int64_t>(engine_() % 70), width}, 1).requires_grad_();
      std::vector<int64_t> targets;
      Rows<ItemIndex> excluded_negatives;
      const at::Tensor struck_out = table.new_zeros({sessions.size(0), items});
      for (int64_t s = 0; s < sessions.size(0); ++s) {
        const auto target = static_cast<ItemIndex>(engine_() % (items - 1));
        targets.push_back(target);
        excluded_negatives.Add(std::vector{target, target + 1});
        struck_out[s][target + 1].fill_(-1e9);
      }
      const at::Tensor index = AsTensor(targets, at::kCPU);
      const auto vectors = [&] { return unit ? UnitRows(table) : table; };

      const auto [loss, gradient] =
          FullSoftmax(unit, 1 + round % 3)
              .Loss(sessions, vectors().index_select(0, index), table.detach(), excluded_negatives);
      loss.backward();
      const at::Tensor of_table = std::exchange(table.mutable_grad(), {}).add(gradient);
      const at::Tensor of_sessions = std::exchange(sessions.mutable_grad(), {});
      const at::Tensor plain =
          at::cross_entropy_loss(sessions.mm(vectors().t()).add(struck_out), index);
      plain.backward();
      EXPECT_TRUE(Close(loss, plain));
      EXPECT_TRUE(Close(of_table, table.grad()));
      EXPECT_TRUE(Close(of_sessions, sessions.grad()));
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST_F(Neural, TheContrastiveLossMatchesEquation11WrittenOut) {
  const at::Tensor sessions = random_.Uniform({4, 5}, 2);
  const at::Tensor items = UnitRows(random_.Uniform({4, 1 + 2 + 3, 5}, 1));
  double expected = 0;
  for (int64_t s = 0; s < 4; ++s) {
    double positive = 0;
    double all = 0;
    for (int64_t i = 1; i < 6; ++i) {
      const at::Tensor a = items[s][0].add(sessions[s]);
      const at::Tensor b = sessions[s].add(items[s][i]);
      const double psi = std::exp(a.dot(b).div(a.norm().mul(b.norm())).item<double>() / 0.2);
      all += psi;
      positive += i <= 2 ? psi : 0;
    }
    expected -= std::log(positive / all);
  }
  EXPECT_NEAR(ContrastiveLoss(sessions, items.view({-1, 5}), 2, 0.2F).item<double>(), expected,
              1e-4);
}

}  // namespace
}  // namespace spare
