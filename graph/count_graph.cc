#include "graph/count_graph.h"

#include <algorithm>
#include <atomic>
#include <limits>
#include <queue>

#include "absl/container/flat_hash_set.h"
#include "core/status.h"

namespace spare {
namespace {

// The end of a path: a Neighbour with its cost.
struct Reached {
  int64_t cost;
  ItemIndex item;
  int32_t via;

  auto operator<=>(const Reached&) const = default;
};

std::vector<uint32_t> CountLoops(const History& history) {
  std::vector<uint32_t> loops(history.items(), 1);
  for (size_t s = 0; s < history.size(); ++s) {
    const Session session = history[s];
    for (size_t i = 1; i < session.size(); ++i)
      loops[session[i]] += session[i] == session[i - 1] ? 1 : 0;
  }
  return loops;
}

// Dijkstra's search. A row's links are sorted by cost, so each is read only as far as the limit.
std::vector<Reached> Search(const Rows<Link>& links, ItemIndex source, int64_t top, int64_t limit) {
  std::vector<Reached> found;
  absl::flat_hash_set<ItemIndex> settled = {source};
  std::priority_queue<Reached, std::vector<Reached>, std::greater<>> queue;
  const auto open = [&](ItemIndex item, int64_t so_far, int32_t via) {
    for (const Link& link : links[item]) {
      const int64_t cost = so_far + top + 1 - link.after;
      if (cost > limit) break;
      if (!settled.contains(link.item)) queue.push({cost, link.item, via});
    }
  };
  for (open(source, 0, Neighbour::kDirect); !queue.empty();) {
    const Reached next = queue.top();
    queue.pop();
    if (!settled.insert(next.item).second) continue;
    found.push_back(next);
    open(next.item, next.cost, static_cast<int32_t>(found.size()) - 1);
  }
  return found;
}

}  // namespace

absl::StatusOr<CountGraph> CountGraph::Build(const History& history, const Options& options) {
  const Rows<Link> pairs = CountLinks(
      history,
      {.window = 1, .max_links = std::numeric_limits<size_t>::max(), .threads = options.threads});
  const std::vector<uint32_t> loops = CountLoops(history);
  int64_t top = std::ranges::max(loops);
  for (const Link& link : pairs.values()) top = std::max<int64_t>(top, link.after);
  const int64_t limit = options.shortest_paths && options.limit != 0 ? options.limit : top;
  // A limit above `top` raises every weight by the difference, so that all stay positive.
  const int64_t ceiling = std::max(top, limit);
  const auto strength = [&](int64_t cost) {
    return static_cast<float>(ceiling + 1 - cost) / static_cast<float>(ceiling);
  };

  Rows<Link> links =
      BuildRows<Link>(pairs.size(), options.threads, [&](size_t item, int /*thread*/) {
        std::vector<Link> row;
        for (Link link : pairs[item]) {
          const int64_t cost = top + 1 - link.after;
          link.strength = strength(cost);
          if (link.after > 0 && cost <= limit) row.push_back(link);
        }
        std::ranges::stable_sort(row, std::greater(), &Link::after);
        return row;
      });
  CountGraph built;
  for (const uint32_t count : loops) built.loops.push_back(strength(top + 1 - count));
  if (!options.shortest_paths) {
    built.graph = ItemGraph::OfDirectLinks(std::move(links));
    return built;
  }

  const size_t most = std::max<size_t>(10 * pairs.values().size(), 1'000'000);
  std::atomic<size_t> paths = 0;
  auto neighbours =
      BuildRows<Neighbour>(links.size(), options.threads, [&](size_t item, int /*thread*/) {
        std::vector<Neighbour> row;
        if (paths > most) return row;
        for (const auto [cost, end, via] :
             Search(links, static_cast<ItemIndex>(item), top, limit)) {
          row.push_back({end, strength(cost), via});
        }
        paths += row.size();
        return row;
      });
  if (paths > most) {
    return BadInput("mu=", limit, " lets more than ", most,
                    " paths into the graph; lower it. The dearest edge costs ", top);
  }
  built.graph = ItemGraph(std::move(links), std::move(neighbours));
  return built;
}

}  // namespace spare
