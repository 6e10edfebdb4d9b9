// `item-knn`: the items most often viewed near the session's newest items.

#include <algorithm>
#include <array>
#include <cmath>

#include "graph/item_graph.h"
#include "models/baselines/baselines.h"
#include "models/popularity.h"

namespace spare {
namespace {

constexpr size_t kSessionItems = 10;

constexpr std::array kSettings = {
    Setting{"window", 20, 1, 100, true, "steps within which two items form a pair"},
    Setting{"distance", 1, 0, 4, false, "a pair counts 1 / distance to this power"},
    Setting{"recency", 1, 0, 20, false, "how fast older sessions lose weight"},
    Setting{"neighbours", 100, 1, 1000, true, "items kept for each item"},
    Setting{"decay", 0.75, 0, 1, false, "weight of a session item against the next newer"},
    Setting{"popularity", 0.4, 0, 1, false, "scores are multiplied by popularity to this power"},
};

Artifacts Count(const History& history, const LearnerOptions& options) {
  const Settings& settings = options.settings;

  const LinkOptions links = {.window = settings.Count("window"),
                             .distance_power = settings.Number("distance"),
                             .recency = settings.Number("recency"),
                             .max_links = settings.Count("neighbours"),
                             .threads = options.threads};
  const float power = settings.Number("popularity");
  std::vector<float> priors = Popularity(history, links.recency);
  for (float& prior : priors) prior = std::pow(prior, power);
  return {.graph = ItemGraph::Build(history, links, 0),
          .item_knn = ItemKnnArtifacts{std::move(priors), settings.Number("decay")}};
}

class ItemKnn : public Baseline {
 public:
  ItemKnn(const ItemGraph& graph, const ItemKnnArtifacts& knn) : graph_(graph), knn_(knn) {}

  static absl::StatusOr<std::unique_ptr<Model>> Make(const Artifacts& artifacts,
                                                     Device /*device*/) {
    if (!artifacts.graph || !artifacts.item_knn) return MissingComponent();
    return std::make_unique<ItemKnn>(*artifacts.graph, *artifacts.item_knn);
  }

  Explanation ExplanationFor(ItemIndex item, Session session) const override {
    Explanation explanation = {session.back(), {}};
    float best = 0;
    ForEachLink(session, [&](ItemIndex source, const Link& link, float weight) {
      if (link.item != item || weight <= best) return;
      best = weight;
      explanation = {source, {link}};
    });
    return explanation;
  }

 private:
  template <typename Visit>
  void ForEachLink(Session session, const Visit& visit) const {
    float weight = 1;
    for (const ItemIndex source :
         DistinctNewestFirst(session, knn_.decay > 0 ? kSessionItems : 1)) {
      for (const Link& link : graph_.links()[source]) visit(source, link, weight * link.strength);
      weight *= knn_.decay;
    }
  }

  Scores Score(Session session) const override {
    Scores scores;
    ForEachLink(session, [&](ItemIndex /*source*/, const Link& link, float weight) {
      scores[link.item] += weight * knn_.priors[link.item];
    });
    return scores;
  }

  const ItemGraph& graph_;
  const ItemKnnArtifacts& knn_;
};

}  // namespace

Architecture ItemKnnArchitecture() {
  return {"item-knn",
          true,
          {kSettings.begin(), kSettings.end()},
          MakeCountingLearner<Count>,
          ItemKnn::Make};
}

}  // namespace spare
