#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "core/sessions.h"
#include "graph/item_graph.h"

namespace spare {

// The graph of the SPARE paper (Eq. 1 to 3), as its authors build it.
//
// An edge counts how often one item directly follows another, and an item follows itself once more
// than it did. With `top` the highest count, an edge costs top + 1 - count, and a path whose cost
// is within the limit weighs top + 1 - cost. Strengths here are those weights over `top`.
struct CountGraph {
  struct Options {
    bool shortest_paths = true;  // If not, every edge is kept as it is.
    uint32_t limit = 0;          // The paper's mu. 0 means `top`, which keeps every edge.
    int threads = 1;
  };

  // Fails, in bounded time, if the limit lets in far more paths than there are edges.
  static absl::StatusOr<CountGraph> Build(const History& history, const Options& options);

  ItemGraph graph;
  std::vector<float> loops;  // By item: the strength of its edge to itself.
};

}  // namespace spare
