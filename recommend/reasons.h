#pragma once

#include "models/model.h"
#include "recommend/call.h"

// Why an item is in a reply, for each kind of source.
namespace spare {

Reason ExplainNeighbour(const Recommender& recommender, const Query& query, ItemIndex item);
Reason ExplainByModel(const Recommender& recommender, const Query& query, ItemIndex item);
Reason ExplainByShop(const Recommender& recommender, const Query& query, ItemIndex item);
Reason ExplainPopular(const Recommender& recommender, const Query& query, ItemIndex item);
Reason ExplainTrending(const Recommender& recommender, const Query& query, ItemIndex item);

}  // namespace spare
