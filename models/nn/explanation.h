#pragma once

#include "graph/item_graph.h"
#include "models/model.h"

namespace spare {

// The strongest stored path from `session` to `item`, or else the session item whose vector is most
// like its own. `graph` may be empty.
Explanation FindExplanation(Session session, ItemIndex item, const ItemGraph& graph,
                            const AllVectors& vectors);

}  // namespace spare
