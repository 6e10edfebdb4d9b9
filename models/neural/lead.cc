#include "models/neural/lead.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace spare {

Lead FindLead(Session session, ItemIndex item, const ItemGraph& graph, const AllVectors& vectors) {
  constexpr float kDecay = 0.75F;  // The weight of a session item against the next newer.
  const std::vector<ItemIndex> distinct = DistinctNewestFirst(session, session.size());
  Lead lead = {session.back(), {}};
  float best = 0;
  float weight = 1;
  for (const ItemIndex source : distinct) {
    const auto edge = source < graph.items() ? graph.FindEdge(source, item) : std::nullopt;
    if (edge && weight * edge->strength() > best) {
      best = weight * edge->strength();
      lead = {source, graph.Path(source, *edge)};
    }
    weight *= kDecay;
  }
  if (!lead.path.empty()) return lead;

  std::vector<float> likeness(distinct.size());
  vectors.DotProducts(vectors[item], distinct, likeness);
  for (size_t i = 0; i < distinct.size(); ++i) {
    const std::span<const float> vector = vectors[distinct[i]];
    likeness[i] /=
        std::sqrt(std::inner_product(vector.begin(), vector.end(), vector.begin(), 1e-12F));
  }
  return {distinct[std::ranges::max_element(likeness) - likeness.begin()], {}};
}

}  // namespace spare
