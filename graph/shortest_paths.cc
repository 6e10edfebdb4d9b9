#include "graph/shortest_paths.h"

#include <queue>
#include <vector>

#include "absl/container/flat_hash_set.h"

namespace spare {
namespace {

// The next link to try from an item that the search has reached.
struct Frontier {
  Neighbour reached;
  const Link* link;
  const Link* end;

  bool operator<(const Frontier& other) const {
    return BestFirst()({other.reached.item, other.reached.strength},
                       {reached.item, reached.strength});
  }
};

// Dijkstra's search, maximising a product instead of minimising a sum of logarithms. A row's links
// are sorted, so the queue holds one link for each item reached, and takes the next only when that
// one is used up.
std::vector<Neighbour> Search(const Rows<Link>& links, ItemIndex source, size_t count) {
  std::vector<Neighbour> found;
  absl::flat_hash_set<ItemIndex> settled = {source};
  std::priority_queue<Frontier> queue;
  const auto offer = [&](int32_t via, const Link* link, const Link* end) {
    while (link != end && settled.contains(link->item)) ++link;
    if (link == end) return;
    const float so_far = via == Neighbour::kDirect ? 1 : found[via].strength;
    queue.push({{link->item, so_far * link->strength, via}, link, end});
  };
  const auto open = [&](int32_t via, ItemIndex item) {
    offer(via, links[item].data(), links[item].data() + links[item].size());
  };

  open(Neighbour::kDirect, source);
  while (!queue.empty() && found.size() < count) {
    const auto [reached, link, end] = queue.top();
    queue.pop();
    if (settled.insert(reached.item).second) {
      found.push_back(reached);
      open(static_cast<int32_t>(found.size()) - 1, reached.item);
    }
    offer(reached.via, link + 1, end);
  }
  return found;
}

}  // namespace

Rows<Neighbour> FindNeighbours(const Rows<Link>& links, size_t count, int threads) {
  return BuildRows<Neighbour>(links.size(), threads, [&](size_t item, int /*thread*/) {
    return Search(links, static_cast<ItemIndex>(item), count);
  });
}

}  // namespace spare
