// `item-knn`: the items most often viewed near the session's newest items.

#include <algorithm>
#include <array>
#include <cmath>

#include "core/status.h"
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

Blobs Count(const History& history, const LearnerOptions& options) {
  const Settings& settings = options.settings;
  Blobs blobs;
  const LinkOptions links = {.window = settings.Count("window"),
                             .distance_power = settings.Number("distance"),
                             .recency = settings.Number("recency"),
                             .max_links = settings.Count("neighbours"),
                             .threads = options.threads};
  ItemGraph::Build(history, links, 0).Save(blobs);
  std::vector<float> priors = Popularity(history, links.recency);
  for (float& prior : priors) prior = std::pow(prior, settings.Number("popularity"));
  PutArray<float>("priors", priors, blobs);
  PutValue("decay", settings.Number("decay"), blobs);
  return blobs;
}

class ItemKnn : public Baseline {
 public:
  static absl::StatusOr<std::unique_ptr<Model>> Load(Blobs& blobs, Device /*device*/) {
    auto model = std::make_unique<ItemKnn>();
    SPARE_ASSIGN_OR_RETURN(model->graph_, ItemGraph::Take(blobs));
    SPARE_ASSIGN_OR_RETURN(model->priors_, TakeArray<float>("priors", blobs));
    SPARE_ASSIGN_OR_RETURN(model->decay_, TakeValue<float>("decay", blobs));
    return model;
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
    for (const ItemIndex source : DistinctNewestFirst(session, decay_ > 0 ? kSessionItems : 1)) {
      for (const Link& link : graph_.links()[source]) visit(source, link, weight * link.strength);
      weight *= decay_;
    }
  }

  Scores Score(Session session) const override {
    Scores scores;
    ForEachLink(session, [&](ItemIndex /*source*/, const Link& link, float weight) {
      scores[link.item] += weight * priors_[link.item];
    });
    return scores;
  }

  ItemGraph graph_;
  std::vector<float> priors_;
  float decay_ = 0;
};

}  // namespace

Architecture ItemKnnArchitecture() {
  return {"item-knn",
          true,
          {kSettings.begin(), kSettings.end()},
          MakeCountingLearner<Count>,
          ItemKnn::Load};
}

}  // namespace spare
