#include "search/scorer.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "search/cluster_index.h"
#include "search/gpu/device_scorer.h"
#include "search/kernels.h"
#include "tests/support/instruction_sets.h"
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
    const size_t dimensions = seed % 22 == 1 ? 12 : seed % 3 == 0 ? 100 : 1 + random() % 140;
    const size_t items = seed % 22 == 1 ? 66000 + random() % 9000  // Several segments.
                                        : 1 + random() % (seed % 2 == 0 ? 3000 : 70);
    const ItemVectors vectors = RandomVectors(items, dimensions, shape, random);
    const ItemVectors asked = RandomVectors(1 + random() % 9, dimensions, shape, random);
    std::vector<ScoreQuery> queries;
    std::vector<std::vector<Boost>> boosts(asked.size());
    std::vector<SearchCache> caches(asked.size());
    for (ItemIndex q = 0; q < asked.size(); ++q) {
      ScoreQuery& query = queries.emplace_back(asked[q], random() % (q % 3 == 0 ? 1000 : 30));
      std::vector<ItemIndex> excluded(q == 1 ? 4 * vectors.size() : random() % 20);
      for (ItemIndex& item : excluded) item = static_cast<ItemIndex>(random() % vectors.size());
      query.mask.Exclude(excluded);
      if (random() % 2 == 0) query.mask.Restrict(RandomSet(vectors.size(), random));
      while (random() % 3 == 0)
        boosts[q].push_back(
            {RandomSet(vectors.size(), random), std::normal_distribution<float>(0, 9)(random)});
      query.boosts = boosts[q];
      if (random() % 2 == 0) query.cache = &caches[q];
    }
    const auto scorer = make_scorer(vectors);
    // As under a cap, each later round uses the cache and leaves out what was found.
    for (int round = 0; round < 2; ++round) {
      const std::vector<Ranking> rankings = Must(scorer->TopK(queries));
      ASSERT_EQ(rankings.size(), queries.size());
      for (size_t q = 0; q < queries.size(); ++q) {
        ExpectBruteForce(vectors, queries[q], rankings[q]);
        std::vector<ItemIndex> found;
        for (const ScoredItem& scored : rankings[q]) found.push_back(scored.item);
        queries[q].mask.Exclude(found);
        queries[q].boosts = {};
      }
    }
  }
}

TEST(Int8Scorer, MatchesBruteForceOnEveryInstructionSet) {
  OnEveryInstructionSet([] {
    ExpectExactOnRandomCases([](const ItemVectors& vectors) { return MakeInt8Scorer(vectors); });
  });
}

// An item of a query's own signs makes every product as large as it can be.
TEST(Int8Scorer, NoSumOverflows) {
  OnEveryInstructionSet([] {
    std::mt19937 random(1);
    for (int round = 0; round < 200; ++round) {
      const auto shape = static_cast<Shape>(round % static_cast<int>(Shape::kCount));
      const ItemVectors asked = RandomVectors(1, 1 + random() % 130, shape, random);
      ItemVectors vectors = {asked.dimensions};
      for (int item = 0; item < 200; ++item) {
        const float size = item == 0 ? -1 : 1 - static_cast<float>(item - 1) / 400;
        for (const float value : asked[0])
          vectors.values.push_back(
              item > 1 && random() % 2 == 0 ? 0 : size * std::copysign(1.0F, value));
      }
      const ScoreQuery query = {asked[0], 1};
      ExpectBruteForce(vectors, query, Must(MakeInt8Scorer(vectors)->TopK({&query, 1})).front());
    }
  });
}

TEST(WeightedSum, MatchesAPlainSumAtEverySize) {
  OnEveryInstructionSet([] {
    std::mt19937 random(1);
    const Ranking items = {{7, 0.5F}, {0, 0.25F}, {3, -1}, {1, 2}, {5, 1}, {2, 0.125F}};
    for (size_t dimensions = 1; dimensions < 70; ++dimensions) {
      const ItemVectors vectors = RandomVectors(8, dimensions, Shape::kNormal, random);
      std::vector<float> expected(dimensions);
      for (const auto [item, weight] : items) {
        for (size_t d = 0; d < dimensions; ++d) expected[d] += weight * vectors[item][d];
      }
      std::vector<float> sum(dimensions, 9);
      kernels::WeightedSum(vectors, items, sum);
      EXPECT_THAT(sum, testing::Pointwise(testing::FloatNear(1e-4F), expected));
    }
  });
}

TEST(IndexScorer, WithoutProbesMatchesBruteForce) {
  ClusterIndex index;
  ExpectExactOnRandomCases([&](const ItemVectors& vectors) {
    index = ClusterIndex::Build(vectors, 1, 1);
    return MakeIndexScorer(vectors, index);
  });
}

class Indexed : public testing::Test {
 protected:
  void SetUp() override { index_.probes = 1; }

  std::mt19937 random_{1};
  ItemVectors vectors_ = RandomVectors(20000, 8, Shape::kNormal, random_);
  ItemVectors asked_ = RandomVectors(40, 8, Shape::kNormal, random_);
  ClusterIndex index_ = ClusterIndex::Build(vectors_, 1, 2);
  std::unique_ptr<Scorer> scorer_ = MakeIndexScorer(vectors_, index_);

  Ranking Ask(const ScoreQuery& query) const { return Must(scorer_->TopK({&query, 1})).front(); }
};

class Probes : public testing::TestWithParam<size_t> {};
INSTANTIATE_TEST_SUITE_P(Counts, Probes, testing::Values(5, 30, 100));

TEST_P(Probes, TheSearchIsExactAmongTheNearestClustersAloneOrInABatch) {
  std::mt19937 random(1);
  // With this many dimensions, far clusters hold many of the best items.
  const ItemVectors vectors = RandomVectors(20000, 48, Shape::kNormal, random);
  const ItemVectors asked = RandomVectors(40, 48, Shape::kNormal, random);
  ClusterIndex index = ClusterIndex::Build(vectors, 1, 2);
  index.probes = GetParam();
  const std::unique_ptr<Scorer> scorer = MakeIndexScorer(vectors, index);
  const std::unique_ptr<Scorer> centres = MakeInt8Scorer(index.centres);
  std::vector<ScoreQuery> queries;
  std::vector<std::shared_ptr<ItemSet>> searched;
  for (ItemIndex q = 0; q < asked.size(); ++q) {
    ScoreQuery query = {.vector = asked[q], .k = 1 + random() % 60};
    const ScoreQuery search = {query.vector, index.probes};
    const std::vector<Ranking> nearest = Must(centres->TopK({&search, 1}));
    auto members = std::make_shared<ItemSet>();
    std::vector<ItemIndex> excluded;
    for (size_t rank = 0; const ScoredItem& cluster : nearest.front()) {
      const bool is_emptied = q % 4 == 3 && rank++ < index.probes / 2;
      for (const ItemIndex item : index.members[cluster.item]) {
        members->Add(item);
        if (is_emptied || random() % 20 == 0) excluded.push_back(item);
      }
    }
    query.mask.Exclude(excluded);
    queries.push_back(query);
    searched.push_back(members);
  }
  const std::vector<Ranking> together = Must(scorer->TopK(queries));
  for (size_t q = 0; q < queries.size(); ++q) {
    const std::vector<Ranking> alone = Must(scorer->TopK({&queries[q], 1}));
    queries[q].mask.Restrict(searched[q]);
    ExpectBruteForce(vectors, queries[q], together[q]);
    ExpectBruteForce(vectors, queries[q], alone.front());
  }
}

TEST_F(Indexed, NarrowFiltersFiltersOfWhatIsNearAndBoostsAreExact) {
  for (ItemIndex q = 0; q < asked_.size(); ++q) {
    ScoreQuery query = {.vector = asked_[q], .k = 30};
    auto some = std::make_shared<ItemSet>();
    for (ItemIndex item = 0; item < vectors_.size(); ++item) {
      const float score = std::inner_product(query.vector.begin(), query.vector.end(),
                                             vectors_[item].begin(), 0.0F);
      if (q % 3 == 0 ? score < 0 : random_() % 10 == 0) some->Add(item);
    }
    const Boost boost = {some, 3};
    if (q % 3 == 1) {
      query.boosts = {&boost, 1};
    } else {
      query.mask.Restrict(some);
    }
    ExpectBruteForce(vectors_, query, Ask(query));
  }
}

TEST_F(Indexed, GivesKItemsEvenIfTheNearestClustersHaveTooFew) {
  ScoreQuery query = {.vector = asked_[0], .k = 100};
  std::vector<ItemIndex> best;
  const auto exact = Must(MakeInt8Scorer(vectors_)->TopK(std::array{ScoreQuery{asked_[0], 5000}}));
  for (const ScoredItem& scored : exact.front()) best.push_back(scored.item);
  query.mask.Exclude(best);
  ExpectBruteForce(vectors_, query, Ask(query));
}

TEST(DeviceScorer, MatchesBruteForceOnTheCpu) {
  ExpectExactOnRandomCases([](const ItemVectors& vectors) {
    return Must(DeviceScorer::Make(vectors, Device::kCudaOnCpu));
  });
}

TEST(DeviceScorer, MatchesBruteForceOnCuda) {
  if (!ChooseDevice("cuda").ok()) GTEST_SKIP() << "no GPU";
  ExpectExactOnRandomCases(
      [](const ItemVectors& vectors) { return Must(DeviceScorer::Make(vectors, Device::kCuda)); });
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
