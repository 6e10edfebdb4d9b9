#pragma once

#include <span>

#include "recommend/call.h"
#include "recommend/selection.h"

// Where a reply's items can come from. A strategy is a list of these.
namespace spare {

struct ItemSource {
  // Adds items to selections that are not yet full, until they are or it has no more. They are all
  // for one version, which `calls` name, and are in the same order. An error fails them all.
  //
  // For each selection it calls NextQuery, ranks items that the query's mask allows with its boosts
  // added, and gives them to Take. The query's session may be empty. FillEach is a short example.
  absl::Status (*fill)(Calls calls, std::span<Selection* const> selections, Checkpoint checkpoint);

  Reason (*explain)(const Recommender& recommender, const Query& query, ItemIndex item);

  v1::Source label;  // For a trained item. A new one always has SOURCE_ATTRIBUTES.
};

// For a session of only new products, the products most like them. A model has nothing else to go
// on, and its blend of them would blur them. It must be a strategy's first source.
extern const ItemSource kColdStartSource;

// What is viewed next, and what could replace the session's one item.
extern const ItemSource kModelSource;
extern const ItemSource kSimilarSource;

// One for each objective of the ShopModel. They offer a few hundred items at most.
extern const ItemSource kPurchaseSource;
extern const ItemSource kTogetherSource;
extern const ItemSource kBuyAgainSource;

// Recently popular items, by the sessions' order or by the clock, and then new ones.
extern const ItemSource kPopularSource;
extern const ItemSource kTrendingSource;

}  // namespace spare
