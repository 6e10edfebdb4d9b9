#include <algorithm>
#include <cmath>
#include <numeric>

#include "graph/item_graph.h"
#include "tests/support/support.h"

namespace spare {
namespace {

using Matrix = std::vector<std::vector<double>>;

// Link strengths from their definition, in a dense matrix.
Matrix Strengths(const History& history, const LinkOptions& options) {
  Matrix counts(history.items(), std::vector<double>(history.items()));
  for (size_t s = 0; s < history.size(); ++s) {
    const Session session = history[s];
    const double age = 1 - static_cast<double>(s + 1) / static_cast<double>(history.size());
    for (size_t i = 0; i < session.size(); ++i) {
      for (size_t j = i + 1; j < session.size() && j - i <= options.window; ++j) {
        if (session[i] == session[j]) continue;
        const double weight =
            std::exp(-options.recency * age) / std::pow(j - i, options.distance_power);
        counts[session[i]][session[j]] += weight;
        counts[session[j]][session[i]] += weight;
      }
    }
  }
  Matrix strengths = counts;
  const auto degree = [&](size_t i) {
    return std::accumulate(counts[i].begin(), counts[i].end(), 0.0);
  };
  for (size_t i = 0; i < counts.size(); ++i) {
    for (size_t j = 0; j < counts.size(); ++j) {
      if (counts[i][j] > 0) strengths[i][j] /= std::sqrt(degree(i) * degree(j));
    }
  }
  return strengths;
}

// Floyd and Warshall's algorithm, for the strongest product.
Matrix StrongestPaths(Matrix best) {
  for (size_t via = 0; via < best.size(); ++via) {
    for (size_t i = 0; i < best.size(); ++i) {
      for (size_t j = 0; j < best.size(); ++j) {
        if (i != j) best[i][j] = std::max(best[i][j], best[i][via] * best[via][j]);
      }
    }
  }
  return best;
}

TEST(Links, MatchCountsWorkedOnPaper) {
  const EventLog log = LogOf({"a b c", "a b", "b b a"});
  const Rows<Link> links = CountLinks(History(log.sessions), {.window = 2});
  // a-b 4 times, a-c once and b-c once, so the degrees are 5, 5 and 2.
  ASSERT_EQ(links[0].size(), 2);
  const Link& b = links[0][0];
  EXPECT_EQ(std::tuple(b.item, b.together, b.after, b.before), std::tuple(1, 4U, 2U, 1U));
  EXPECT_FLOAT_EQ(b.strength, 0.8F);
  EXPECT_FLOAT_EQ(links[0][1].strength, 1 / std::sqrt(10.0F));
}

class RandomGraph : public testing::TestWithParam<int> {
 protected:
  std::mt19937 random_{static_cast<uint32_t>(GetParam())};
  EventLog log_ = RandomLog(3 + random_() % 60, 40, random_);
  History history_{log_.sessions};
  LinkOptions options_ = {.window = 1 + random_() % 4,
                          .distance_power = 0.5F * static_cast<float>(random_() % 2),
                          .recency = static_cast<float>(random_() % 3),
                          .max_links = 0,
                          .threads = 1 + GetParam() % 3};
  size_t count_ = 1 + random_() % 12;
  ItemGraph graph_ = ItemGraph::Build(history_, options_, count_);
};

TEST_P(RandomGraph, NeighboursAreTheNearestOfAllPairsShortestPaths) {
  const Matrix best = StrongestPaths(Strengths(history_, options_));
  for (size_t item = 0; item < history_.items(); ++item) {
    std::vector<double> expected = best[item];
    std::erase(expected, 0.0);
    std::ranges::sort(expected, std::greater());
    const auto neighbours = graph_.neighbours()[item];
    ASSERT_EQ(neighbours.size(), std::min(count_, expected.size()));
    for (size_t i = 0; i < neighbours.size(); ++i) {
      EXPECT_NEAR(neighbours[i].strength, expected[i], 1e-5);
      EXPECT_NEAR(neighbours[i].strength, best[item][neighbours[i].item], 1e-5);
    }
  }
}

TEST_P(RandomGraph, EveryEdgeHasAPathOfRealLinksWithItsStrength) {
  const Matrix strengths = Strengths(history_, options_);
  for (ItemIndex item = 0; item < history_.items(); ++item) {
    for (const ItemGraph::Edge& edge : graph_.Edges(item)) {
      ItemIndex at = item;
      double product = 1;
      for (const Link& link : graph_.Path(item, edge))
        product *= strengths[std::exchange(at, link.item)][link.item];
      EXPECT_EQ(at, edge.item());
      EXPECT_NEAR(product, edge.strength(), 1e-5);
    }
  }
}

TEST_P(RandomGraph, ThreadsChangeNoByte) {
  options_.threads = 4;
  const ItemGraph other = ItemGraph::Build(history_, options_, count_);
  const auto expect_same = [](const auto& rows, const auto& others) {
    EXPECT_TRUE(std::ranges::equal(rows.offsets(), others.offsets()));
    EXPECT_TRUE(std::ranges::equal(std::as_bytes(std::span(rows.values())),
                                   std::as_bytes(std::span(others.values()))));
  };
  expect_same(graph_.links(), other.links());
  expect_same(graph_.neighbours(), other.neighbours());
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomGraph, testing::Range(0, 30));

}  // namespace
}  // namespace spare
