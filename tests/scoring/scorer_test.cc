#include "scoring/scorer.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "hwy/targets.h"
#include "scoring/kernels.h"
#include "tests/support/support.h"

namespace spare {
namespace {

// Shapes that are hard on quantising.
enum class Shape : uint8_t { kNormal, kClustered, kHeavyTailed, kSigns, kFewDistinct, kCount };

ItemVectors RandomVectors(size_t count, size_t dimensions, Shape shape, std::mt19937& random) {
  ItemVectors vectors = {dimensions, std::vector<float>(count * dimensions)};
  std::normal_distribution<float> normal;
  for (float& value : vectors.values) {
    value = normal(random);
    if (shape == Shape::kClustered) value = 1 + value / 300;
    if (shape == Shape::kHeavyTailed) value = value * value * value * value * value;
    if (shape == Shape::kSigns) value = value > -1 ? 1 : -1;
    if (shape == Shape::kFewDistinct) value = value > 2 ? 1 : 0;
  }
  return vectors;
}

void ExpectBruteForce(const ItemVectors& vectors, const ScoreQuery& query, const Ranking& actual) {
  std::vector<double> scores(vectors.size());
  std::vector<double> allowed;
  double tolerance = 1e-9;
  for (ItemIndex item = 0; item < vectors.size(); ++item) {
    double size = 0;
    for (size_t d = 0; d < vectors.dimensions; ++d) {
      const double term = static_cast<double>(vectors[item][d]) * query.vector[d];
      scores[item] += term;
      size += std::abs(term);
    }
    for (const Boost& boost : query.boosts) {
      scores[item] += boost.items->Contains(item) ? boost.amount : 0;
      size += std::abs(boost.amount);
    }
    tolerance = std::max(tolerance, 2e-6 * size);
    if (query.mask.Allows(item)) allowed.push_back(scores[item]);
  }
  std::ranges::sort(allowed, std::greater());

  ASSERT_EQ(actual.size(), std::min(query.k, allowed.size()));
  std::set<ItemIndex> seen;
  for (size_t i = 0; i < actual.size(); ++i) {
    ASSERT_TRUE(query.mask.Allows(actual[i].item) && seen.insert(actual[i].item).second);
    ASSERT_NEAR(actual[i].score, scores[actual[i].item], tolerance);
    ASSERT_NEAR(actual[i].score, allowed[i], tolerance) << "place " << i;
  }
}

// From all items to a thousandth of them.
std::shared_ptr<ItemSet> RandomSet(size_t items, std::mt19937& random) {
  auto set = std::make_shared<ItemSet>();
  const size_t one_in = size_t{1} << random() % 11;
  for (ItemIndex item = 0; item < items + 100; ++item) {
    if (random() % one_in == 0) set->Add(item);
  }
  return set;
}

template <typename Make>
void ExpectExactOnRandomCases(const Make& make_scorer) {
  for (int seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto shape = static_cast<Shape>(seed % static_cast<int>(Shape::kCount));
    const size_t dimensions = seed % 3 == 0 ? 100 : 1 + random() % 140;
    const ItemVectors vectors =
        RandomVectors(1 + random() % (seed % 2 == 0 ? 3000 : 70), dimensions, shape, random);
    const ItemVectors asked = RandomVectors(1 + random() % 9, dimensions, shape, random);
    std::vector<ScoreQuery> queries;
    for (ItemIndex q = 0; q < asked.size(); ++q) {
      ScoreQuery& query = queries.emplace_back(asked[q], random() % (q % 3 == 0 ? 1000 : 30));
      std::vector<ItemIndex> excluded(q == 1 ? 4 * vectors.size() : random() % 20);
      for (ItemIndex& item : excluded) item = static_cast<ItemIndex>(random() % vectors.size());
      query.mask.Exclude(excluded);
      if (random() % 2 == 0) query.mask.Restrict(RandomSet(vectors.size(), random));
      while (random() % 3 == 0)
        query.boosts.push_back(
            {RandomSet(vectors.size(), random), std::normal_distribution<float>(0, 9)(random)});
    }
    const std::vector<Ranking> rankings = Must(make_scorer(vectors)->TopK(queries));
    ASSERT_EQ(rankings.size(), queries.size());
    for (size_t q = 0; q < queries.size(); ++q) ExpectBruteForce(vectors, queries[q], rankings[q]);
  }
}

TEST(Int8Scorer, MatchesBruteForceOnEveryInstructionSet) {
  std::set<std::string> tested;
  for (int64_t left = hwy::SupportedTargets(); left != 0; left &= left - 1) {
    hwy::SetSupportedTargetsForTest(left);  // The best of those left, if it was compiled.
    if (!tested.insert(kernels::InstructionSet()).second) continue;
    SCOPED_TRACE(kernels::InstructionSet());
    ExpectExactOnRandomCases([](const ItemVectors& vectors) { return MakeInt8Scorer(vectors); });
  }
  hwy::SetSupportedTargetsForTest(0);
  std::cout << "Tested " << testing::PrintToString(tested) << "\n";
  EXPECT_GT(tested.size(), 1);
}

TEST(TorchScorer, MatchesBruteForceOnTheCpu) {
  ExpectExactOnRandomCases(
      [](const ItemVectors& vectors) { return Must(MakeTorchScorer(vectors, Device::kCpu)); });
}

TEST(TorchScorer, MatchesBruteForceOnCuda) {
  if (!ChooseDevice("cuda").ok()) GTEST_SKIP() << "no GPU";
  ExpectExactOnRandomCases(
      [](const ItemVectors& vectors) { return Must(MakeTorchScorer(vectors, Device::kCuda)); });
}

TEST(SortBest, OrdersAsKeepBestDoes) {
  std::mt19937 random(1);
  Ranking items;
  for (ItemIndex item = 0; item < 300; ++item) {
    items.push_back({item, static_cast<float>(random() % 9) * (item % 2 == 0 ? 0.25F : -0.25F)});
  }
  std::ranges::shuffle(items, random);
  Ranking expected = items;
  KeepBest(250, expected);
  kernels::SortBest(250, items);
  EXPECT_TRUE(std::ranges::equal(items, expected, [](ScoredItem a, ScoredItem b) {
    return a.item == b.item && a.score == b.score;
  }));
}

}  // namespace
}  // namespace spare
