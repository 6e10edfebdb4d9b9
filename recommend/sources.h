#pragma once

#include <span>

#include "recommend/call.h"
#include "recommend/selection.h"

// Where a reply's items can come from. A strategy is a list of these.
namespace spare {

struct Source {
  // Adds items to selections that are not yet full, until they are or it has no more. They are all
  // for one version, which `calls` name, and are in the same order. An error fails them all.
  absl::Status (*fill)(Calls calls, std::span<Selection* const> selections, Checkpoint checkpoint);

  Reason (*explain)(const Recommender& recommender, const Query& query, ItemIndex item);

  v1::Source label;  // For a trained item. A new one always has SOURCE_ATTRIBUTES.
};

// For a session of only new products, the products most like them. A model has nothing else to go
// on, and its blend of them would blur them.
extern const Source kContentNeighboursSource;

extern const Source kModelSource;

// Recently popular items, and then new ones.
extern const Source kPopularSource;

}  // namespace spare
