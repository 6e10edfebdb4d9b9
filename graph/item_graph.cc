#include "graph/item_graph.h"

#include <algorithm>

#include "absl/log/absl_check.h"

namespace spare {
namespace {

template <typename T>
const T* Find(std::span<const T> row, ItemIndex item) {
  const auto found = std::ranges::find(row, item, &T::item);
  return found == row.end() ? nullptr : &*found;
}

}  // namespace

ItemGraph ItemGraph::Build(const History& history, LinkOptions options, size_t neighbours) {
  options.max_links = std::max(options.max_links, neighbours + 1);
  ItemGraph graph;
  graph.links_ = CountLinks(history, options);
  graph.neighbours_ = FindNeighbours(graph.links_, neighbours, options.threads);
  return graph;
}

ItemGraph ItemGraph::OfDirectLinks(Rows<Link> links) {
  auto neighbours = GroupIntoRows<Neighbour>(links.size(), [&](const auto& emit) {
    for (size_t item = 0; item < links.size(); ++item) {
      for (const Link& link : links[item])
        emit(item, Neighbour{link.item, link.strength, Neighbour::kDirect});
    }
  });
  return {std::move(links), std::move(neighbours)};
}

std::vector<ItemGraph::Edge> ItemGraph::Edges(ItemIndex source) const {
  std::vector<Edge> edges;
  for (const Neighbour& neighbour : neighbours_[source]) {
    edges.push_back({&neighbour, Find(links_[source], neighbour.item)});
  }
  for (const Link& link : links_[source]) {
    if (Find(neighbours_[source], link.item) == nullptr) edges.push_back({.link = &link});
  }
  return edges;
}

std::optional<ItemGraph::Edge> ItemGraph::FindEdge(ItemIndex source, ItemIndex item) const {
  const Edge edge = {Find(neighbours_[source], item), Find(links_[source], item)};
  if (edge.neighbour == nullptr && edge.link == nullptr) return std::nullopt;
  return edge;
}

std::vector<Link> ItemGraph::Path(ItemIndex source, const Edge& edge) const {
  if (edge.neighbour == nullptr) return {*edge.link};
  std::vector<Link> path;
  for (const Neighbour* end = edge.neighbour; end != nullptr;) {
    const Neighbour* before =
        end->via == Neighbour::kDirect ? nullptr : &neighbours_[source][end->via];
    const Link* link = Find(links_[before == nullptr ? source : before->item], end->item);
    ABSL_CHECK(link != nullptr);
    path.insert(path.begin(), *link);
    end = before;
  }
  return path;
}

}  // namespace spare
