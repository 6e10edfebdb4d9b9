#pragma once

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "models/model.h"

// The simple methods that a learned model has to beat.
namespace spare {

Architecture PopularArchitecture();
Architecture RecentArchitecture();
Architecture ItemKnnArchitecture();
Architecture SessionKnnArchitecture();

// A baseline learns by counting, afresh each time.
template <Artifacts (*kCount)(const History&, const LearnerOptions&)>
std::unique_ptr<Learner> MakeCountingLearner(const LearnerOptions& options) {
  class Counter : public Learner {
   public:
    explicit Counter(LearnerOptions given) : options_(std::move(given)) {}

    absl::StatusOr<Artifacts> Learn(const History& history, Progress& /*progress*/) override {
      return kCount(history, options_);
    }

   private:
    LearnerOptions options_;
  };
  return std::make_unique<Counter>(options);
}

// A baseline answers one session at a time, with scores for a few items.
class Baseline : public Model {
 public:
  absl::StatusOr<std::vector<Ranking>> Recommend(std::span<const Query> queries) const final {
    std::vector<Ranking> rankings;
    for (const Query& query : queries) {
      Ranking& ranking = rankings.emplace_back();
      for (const auto& [item, weight] : Score(TrainedPart(query))) {
        if (query.mask.Allows(item))
          ranking.push_back({item, Boosted({item, LogOdds(weight)}, query.boosts)});
      }
      KeepBest(query.k, ranking);
    }
    return rankings;
  }

  Explanation Explain(const Query& query, ItemIndex item) const final {
    return ExplanationFor(item, TrainedPart(query));
  }

 protected:
  using Scores = absl::flat_hash_map<ItemIndex, float>;

  // Weights, of 0 or more. `session` may be empty.
  virtual Scores Score(Session session) const = 0;

  virtual Explanation ExplanationFor(ItemIndex /*item*/, Session session) const {
    return {session.back(), {}};
  }

 private:
  static std::vector<ItemIndex> TrainedPart(const Query& query) {
    std::vector<ItemIndex> session(query.session.begin(), query.session.end());
    if (const NewItems* new_items = query.new_items)
      std::erase_if(session, [&](ItemIndex item) { return item >= new_items->first(); });
    return session;
  }
};

}  // namespace spare
