#include "search/scorer.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "search/gpu/device_scorer.h"
#include "search/kernels.h"
#include "search/list_builder.h"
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

// A filter that comes again gets a table of its own, which then serves as stock comes and goes.
TEST(Int8Scorer, StaysExactUnderRepeatedFiltersThatChangeALittle) {
  std::mt19937 random(1);
  const ItemVectors vectors = RandomVectors(9000, 10, Shape::kNormal, random);
  const auto scorer = MakeInt8Scorer(vectors);
  std::vector<ItemSet> filters(6);
  for (ItemIndex item = 0; item < vectors.size() + 100; ++item) {
    for (size_t f = 0; f < filters.size(); ++f) {
      if (random() % (3 + f * f) == 0) filters[f].Add(item);
    }
  }
  for (int round = 0; round < 400; ++round) {
    ItemSet& filter = filters[random() % filters.size()];
    for (size_t changes = round % 3 == 0 ? random() % 100 : 0; changes > 0; --changes) {
      filter.Remove(filter.items()[random() % filter.count()]);
      filter.Add(static_cast<ItemIndex>(random() % (vectors.size() + 100)));
    }
    const ItemVectors asked = RandomVectors(1, 10, Shape::kNormal, random);
    const std::vector<Boost> boosts(
        round % 2, {RandomSet(vectors.size(), random), round % 4 == 1 ? 3.0F : -3.0F});
    ScoreQuery query = {
        .vector = asked[0], .k = 1 + random() % (round % 5 == 0 ? 1000 : 30), .boosts = boosts};
    query.mask.Restrict(std::make_shared<ItemSet>(filter));
    query.mask.Exclude(filter.items(0, vectors.size(), random() % 200));
    ExpectBruteForce(vectors, query, Must(scorer->TopK({&query, 1})).front());
  }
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

// Unit vectors, and queries that are sums of one to three of them, as sessions' vectors are.
class Listed : public testing::Test {
 protected:
  static ItemVectors UnitVectors() {
    std::mt19937 random(1);
    ItemVectors vectors = RandomVectors(40000, 8, Shape::kNormal, random);
    for (ItemIndex item = 0; item < vectors.size(); ++item) {
      const float norm = std::sqrt(Dot(vectors[item], vectors[item]));
      for (size_t d = 0; d < vectors.dimensions; ++d) vectors.values[item * 8 + d] /= norm;
    }
    return vectors;
  }

  static float Dot(std::span<const float> a, std::span<const float> b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0F);
  }

  static const NeighbourLists& Built() {
    static const NeighbourLists kLists = ListBuilder(UnitVectors(), 1, 2).All();
    return kLists;
  }

  // Valid until the next call.
  ScoreQuery NextQuery(size_t k) {
    starts_.resize(1 + random_() % 3);
    sum_.assign(vectors_.dimensions, 0);
    for (float weight = 8; ItemIndex& start : starts_) {
      start = static_cast<ItemIndex>(random_() % vectors_.size());
      for (size_t d = 0; d < sum_.size(); ++d) sum_[d] += weight * vectors_[start][d];
      weight /= 2;
    }
    ScoreQuery query = {.vector = sum_, .k = k, .starts = starts_};
    query.mask.Exclude(starts_);
    return query;
  }

  std::shared_ptr<ItemSet> Where(const auto& passes) const {
    auto set = std::make_shared<ItemSet>();
    for (ItemIndex item = 0; item < vectors_.size(); ++item) {
      if (passes(item)) set->Add(item);
    }
    return set;
  }

  Ranking Ask(const ScoreQuery& query) const { return Must(scorer_->TopK({&query, 1})).front(); }

  // The share of the exact answer that the lists find.
  double Recall(const ScoreQuery& query) const {
    const Ranking found = Ask(query);
    const Ranking wanted = Must(exact_->TopK({&query, 1})).front();
    const auto same = std::ranges::count_if(wanted, [&](const ScoredItem& scored) {
      return std::ranges::count(found, scored.item, &ScoredItem::item) > 0;
    });
    return static_cast<double>(same) / static_cast<double>(wanted.size());
  }

  std::mt19937 random_{2};
  ItemVectors vectors_ = UnitVectors();
  NeighbourLists lists_ = Built();
  std::unique_ptr<Scorer> scorer_ = MakeListScorer(vectors_, lists_);
  std::unique_ptr<Scorer> exact_ = MakeInt8Scorer(vectors_);
  std::vector<ItemIndex> starts_;
  std::vector<float> sum_;
};

TEST_F(Listed, AListHasItsItemsNearestWithClustersOrWithout) {
  const NeighbourLists clustered = ListBuilder(vectors_, 1, 2, 4000).All();
  for (const NeighbourLists* lists : {&Built(), &clustered}) {
    size_t same = 0;
    for (ItemIndex item = 0; item < 100; ++item) {
      const ScoreQuery query = {vectors_[item], NeighbourLists::kLength};
      const std::vector<Ranking> nearest = Must(exact_->TopK({&query, 1}));
      for (const ScoredItem& scored : nearest.front())
        same += std::ranges::count((*lists)[item], scored.item);
    }
    EXPECT_GT(same, 99 * NeighbourLists::kLength);
  }
  EXPECT_EQ(clustered.items, ListBuilder(vectors_, 1, 1, 4000).All().items);
}

TEST_F(Listed, AtWidthZeroItFindsTheBestOfTheStartsListsAndWithoutAWidthTheBestOfAll) {
  for (int round = 0; round < 30; ++round) {
    ScoreQuery query = NextQuery(100);
    lists_.width = std::nullopt;
    ExpectBruteForce(vectors_, query, Ask(query));
    lists_.width = 0;
    const Ranking found = Ask(query);
    auto listed = std::make_shared<ItemSet>();
    for (const ItemIndex start : starts_) {
      for (const ItemIndex item : lists_[start]) listed->Add(item);
    }
    query.mask.Restrict(listed);
    ExpectBruteForce(vectors_, query, found);
  }
}

TEST_F(Listed, AWiderSearchFindsMoreAndRulesWidenIt) {
  const auto fifth = Where([](ItemIndex item) { return item % 5 == 0; });
  const auto half = Where([](ItemIndex item) { return item % 2 == 0; });
  const Boost boost = {fifth, 0.7F};
  std::array<double, 4> sums = {};
  for (int round = 0; round < 100; ++round) {
    ScoreQuery query = NextQuery(50);
    lists_.width = 0;
    sums[0] += Recall(query);
    lists_.width = 4;
    sums[1] += Recall(query);
    query.boosts = {&boost, 1};
    sums[2] += Recall(query);
    query.boosts = {};
    query.mask.Restrict(half);
    sums[3] += Recall(query);
  }
  EXPECT_LT(sums[0], 90);
  EXPECT_THAT(std::span(sums).subspan(1), testing::Each(testing::Gt(98)));
}

TEST_F(Listed, NarrowFiltersFiltersOfWhatIsNearAndStrongBoostsAreExact) {
  lists_.width = 0;
  for (int round = 0; round < 30; ++round) {
    ScoreQuery query = NextQuery(30);
    const auto some = Where([&](ItemIndex item) {
      return round % 3 == 0 ? Dot(query.vector, vectors_[item]) < -4
                            : random_() % (round % 2 == 0 ? 50 : 10) == 0;
    });
    const Boost boost = {some, 9};
    if (round % 3 == 1) {
      query.boosts = {&boost, 1};
    } else {
      query.mask.Restrict(some);
    }
    ExpectBruteForce(vectors_, query, Ask(query));
  }
}

TEST_F(Listed, UnderAnyRulesAResultIsFullAllowedInOrderAndTheStartOfALongerOne) {
  for (int round = 0; round < 200; ++round) {
    SCOPED_TRACE(round);
    lists_.width = random_() % 3 * 4;
    ScoreQuery query = NextQuery(1 + random_() % 1000);
    if (random_() % 2 == 0) query.mask.Restrict(RandomSet(vectors_.size(), random_));
    const Boost boost = {RandomSet(vectors_.size(), random_),
                         std::normal_distribution<float>(0, 2)(random_)};
    if (random_() % 3 == 0) query.boosts = {&boost, 1};
    const Ranking longer = Ask(query);
    ASSERT_EQ(longer.size(), Must(exact_->TopK({&query, 1})).front().size());
    ASSERT_TRUE(std::ranges::is_sorted(longer, BestFirst()));
    std::set<ItemIndex> seen;
    for (const ScoredItem& scored : longer)
      ASSERT_TRUE(query.mask.Allows(scored.item) && seen.insert(scored.item).second);

    query.k = random_() % std::min<size_t>(longer.size(), round % 2 == 0 ? 120 : 1000);
    ASSERT_TRUE(std::ranges::equal(
        Ask(query), std::span(longer).first(query.k),
        [](ScoredItem a, ScoredItem b) { return a.item == b.item && a.score == b.score; }));
  }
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
