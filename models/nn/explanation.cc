#include "models/nn/explanation.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace spare {

Explanation FindExplanation(Session session, ItemIndex item, const ItemGraph& graph,
                            const AllVectors& vectors) {
  constexpr float kDecay = 0.75F;  // The weight of a session item against the next newer.
  const std::vector<ItemIndex> distinct = DistinctNewestFirst(session, session.size());
  Explanation explanation = {session.back(), {}};
  float best = 0;
  float weight = 1;
  for (const ItemIndex source : distinct) {
    const auto edge = source < graph.items() ? graph.FindEdge(source, item) : std::nullopt;
    if (edge && weight * edge->strength() > best) {
      best = weight * edge->strength();
      explanation = {source, graph.Path(source, *edge)};
    }
    weight *= kDecay;
  }
  if (!explanation.path.empty()) return explanation;

  std::vector<float> similarity(distinct.size());
  vectors.DotProducts(vectors[item], distinct, similarity);
  for (size_t i = 0; i < distinct.size(); ++i) {
    const std::span<const float> vector = vectors[distinct[i]];
    similarity[i] /=
        std::sqrt(std::inner_product(vector.begin(), vector.end(), vector.begin(), 1e-12F));
  }
  return {distinct[std::ranges::max_element(similarity) - similarity.begin()], {}};
}

}  // namespace spare
