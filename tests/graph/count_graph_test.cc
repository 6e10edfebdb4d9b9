#include "graph/count_graph.h"

#include <algorithm>

#include "tests/support/support.h"

namespace spare {
namespace {

using Matrix = std::vector<std::vector<int64_t>>;

Matrix CountsPlusIdentity(const History& history) {
  Matrix counts(history.items(), std::vector<int64_t>(history.items()));
  for (size_t item = 0; item < counts.size(); ++item) counts[item][item] = 1;
  for (size_t s = 0; s < history.size(); ++s) {
    for (size_t i = 1; i < history[s].size(); ++i) ++counts[history[s][i - 1]][history[s][i]];
  }
  return counts;
}

// Floyd and Warshall's algorithm.
Matrix CheapestPaths(Matrix costs, int64_t top) {
  for (auto& row : costs) {
    for (int64_t& count : row) count = count == 0 ? 1 << 20 : top + 1 - count;
  }
  for (size_t via = 0; via < costs.size(); ++via) {
    for (auto& row : costs) {
      for (size_t j = 0; j < costs.size(); ++j) row[j] = std::min(row[j], row[via] + costs[via][j]);
    }
  }
  return costs;
}

TEST(CountGraph, KeepsExactlyTheShortestPathsWithinTheLimit) {
  size_t shortcuts = 0;
  for (int seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const EventLog log = RandomLog(3 + random() % 60, 25, random);
    const History history(log.sessions);
    const Matrix counts = CountsPlusIdentity(history);
    int64_t top = 0;
    for (const auto& row : counts) top = std::max(top, std::ranges::max(row));
    const auto limit = static_cast<uint32_t>(1 + random() % (2 * top));
    const int64_t ceiling = std::max<int64_t>(top, limit);
    const auto strength = [&](int64_t cost) {
      return static_cast<float>(ceiling + 1 - cost) / static_cast<float>(ceiling);
    };
    const Matrix costs = CheapestPaths(counts, top);
    const auto [graph, loops] = Must(CountGraph::Build(history, {.limit = limit, .threads = 2}));

    for (ItemIndex item = 0; item < history.items(); ++item) {
      EXPECT_EQ(loops[item], strength(top + 1 - counts[item][item]));
      for (ItemIndex other = 0; other < history.items(); ++other) {
        const std::optional<ItemGraph::Edge> edge = graph.FindEdge(item, other);
        ASSERT_EQ(edge.has_value(), other != item && costs[item][other] <= limit);
        if (!edge) continue;
        EXPECT_EQ(edge->strength(), strength(costs[item][other]));
        int64_t cost = 0;
        ItemIndex at = item;
        for (const Link& link : graph.Path(item, *edge))
          cost += top + 1 - counts[std::exchange(at, link.item)][link.item];
        EXPECT_EQ(std::pair(at, cost), std::pair(other, costs[item][other]));
        shortcuts += edge->link == nullptr ? 1 : 0;
      }
    }
  }
  EXPECT_GT(shortcuts, 100);
}

TEST(CountGraph, WithoutShortestPathsItKeepsEveryDirectedEdge) {
  const EventLog log = LogOf({"a b c", "a b c", "a b", "c a"});
  const CountGraph built =
      Must(CountGraph::Build(History(log.sessions), {.shortest_paths = false, .limit = 1}));
  std::vector<std::pair<ItemIndex, float>> edges;
  for (const Neighbour& next : built.graph.neighbours().values())
    edges.emplace_back(next.item, 3 * next.strength);
  EXPECT_THAT(edges, testing::ElementsAre(std::pair(1, 3), std::pair(2, 2), std::pair(0, 1)));
}

TEST(CountGraph, ALimitThatWouldMakeItDenseIsRefused) {
  std::string chain = "0";
  for (int i = 1; i < 20000; ++i) absl::StrAppend(&chain, " ", i);
  const EventLog log = LogOf({chain});
  EXPECT_THAT(CountGraph::Build(History(log.sessions), {.limit = 100000}).status(),
              IsBadInput("lower it"));
}

}  // namespace
}  // namespace spare
