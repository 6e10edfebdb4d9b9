#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "core/rows.h"
#include "core/sessions.h"
#include "graph/links.h"
#include "graph/shortest_paths.h"

namespace spare {

// The shortest-path item graph, with the direct links that its paths are made of. Immutable.
class ItemGraph {
 public:
  // All that leads from one item to another: a shortest path, a direct link, or both.
  struct Edge {
    const Neighbour* neighbour = nullptr;
    const Link* link = nullptr;

    ItemIndex item() const { return neighbour != nullptr ? neighbour->item : link->item; }
    float strength() const { return neighbour != nullptr ? neighbour->strength : link->strength; }
  };

  ItemGraph() = default;

  // Every step of a neighbour's path must be among `links`.
  ItemGraph(Rows<Link> links, Rows<Neighbour> neighbours)
      : links_(std::move(links)), neighbours_(std::move(neighbours)) {}

  // A graph without shortcuts: an item's neighbours are its links.
  static ItemGraph OfDirectLinks(Rows<Link> links);

  // Keeps each item's `neighbours` nearest, and at least the links that their paths can use.
  static ItemGraph Build(const History& history, LinkOptions options, size_t neighbours);

  size_t items() const { return links_.size(); }
  const Rows<Link>& links() const { return links_; }
  const Rows<Neighbour>& neighbours() const { return neighbours_; }

  // Strongest first.
  std::vector<Edge> Edges(ItemIndex source) const;
  std::optional<Edge> FindEdge(ItemIndex source, ItemIndex item) const;

  // The links of the strongest way along `edge`, which starts at `source`.
  std::vector<Link> Path(ItemIndex source, const Edge& edge) const;

 private:
  Rows<Link> links_;
  Rows<Neighbour> neighbours_;
};

}  // namespace spare
