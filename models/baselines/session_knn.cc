// `session-knn`: the items of the past sessions most like this one.
//
// As in STAN (Garg et al., SIGIR 2019), weight falls with an item's age in the session, with a past
// session's age, and with an item's distance from the newest item that the two sessions share.

#include <algorithm>
#include <array>
#include <cmath>

#include "models/baselines/baselines.h"
#include "models/popularity.h"

namespace spare {
namespace {

constexpr size_t kSessionItems = 10;

// Events of a past session that count, either side of the shared one.
constexpr int64_t kReach = 50;

constexpr std::array kSettings = {
    Setting{"sample", 500, 1, 10000, true, "newest sessions remembered for each item"},
    Setting{"neighbours", 300, 1, 10000, true, "past sessions that vote"},
    Setting{"decay", 0.8, 0.01, 1, false, "weight of a session item against the next newer"},
    Setting{"recency", 1, 0, 20, false, "how fast older sessions lose weight"},
    Setting{"closeness", 0.8, 0.2, 1, false, "weight kept for each step from the shared item"},
    Setting{"rarity", 0.6, 0, 2, false, "a shared item counts 1 / popularity to this power"},
};

using Appearance = SessionKnnArtifacts::Appearance;

Artifacts Count(const History& history, const LearnerOptions& options) {
  const Settings& settings = options.settings;
  const size_t sample = settings.Count("sample");
  const float recency = settings.Number("recency");
  const float rarity = settings.Number("rarity");
  const std::vector<float> popularity = Popularity(history, 0);

  std::vector<std::vector<Appearance>> by_item(history.items());
  for (auto s = static_cast<int32_t>(history.size()); s-- > 0;) {
    const Session session = history[s];
    const auto weight =
        static_cast<float>(std::exp(-recency * SessionAge(history, s)) / std::sqrt(session.size()));
    for (auto i = static_cast<int32_t>(session.size()); i-- > 0;) {
      std::vector<Appearance>& seen = by_item[session[i]];
      if (seen.size() < sample && (seen.empty() || seen.back().session != s)) {
        seen.push_back({s, i, weight * std::pow(popularity[session[i]], -rarity)});
      }
    }
  }
  SessionKnnArtifacts knn = {.neighbours = settings.Count("neighbours"),
                             .decay = settings.Number("decay"),
                             .closeness = settings.Number("closeness")};
  for (const auto& seen : by_item) knn.appearances.Add(seen);
  for (size_t s = 0; s < history.size(); ++s) knn.past.Add(history[s]);
  return {.session_knn = std::move(knn)};
}

class SessionKnn : public Baseline {
 public:
  explicit SessionKnn(const SessionKnnArtifacts& knn) : knn_(knn) {
    for (size_t steps = 0; steps <= kReach; ++steps)
      closeness_[steps] = std::pow(knn.closeness, static_cast<float>(steps));
  }

  static absl::StatusOr<std::unique_ptr<Model>> Make(const Artifacts& artifacts,
                                                     Device /*device*/) {
    if (!artifacts.session_knn) return MissingComponent();
    return std::make_unique<SessionKnn>(*artifacts.session_knn);
  }

  Explanation ExplanationFor(ItemIndex item, Session session) const override {
    ScoredItem best = {session.back(), 0};
    ForEachVote(session, [&](ItemIndex shared, ItemIndex voted, float weight) {
      if (voted == item && weight > best.score) best = {shared, weight};
    });
    return {best.item, {}};
  }

 private:
  // The most similar past sessions, each with the position of the newest item that it shares.
  std::vector<Appearance> Nearest(Session session) const {
    absl::flat_hash_map<int32_t, size_t> places;
    std::vector<Appearance> nearest;
    float weight = 1;
    for (const ItemIndex item : DistinctNewestFirst(session, kSessionItems)) {
      for (const Appearance& seen : knn_.appearances[item]) {
        const auto [place, is_new] = places.try_emplace(seen.session, nearest.size());
        if (is_new) nearest.push_back({seen.session, seen.position, 0});
        nearest[place->second].weight += weight * seen.weight;
      }
      weight *= knn_.decay;
    }
    if (nearest.size() > knn_.neighbours) {
      std::ranges::nth_element(
          nearest, nearest.begin() + knn_.neighbours, std::greater(),
          [](const Appearance& seen) { return std::pair(seen.weight, seen.session); });
      nearest.resize(knn_.neighbours);
    }
    return nearest;
  }

  template <typename Visit>
  void ForEachVote(Session session, const Visit& visit) const {
    for (const auto& [s, shared, weight] : Nearest(session)) {
      const Session past = knn_.past[s];
      const int64_t end = std::min<int64_t>(shared + kReach + 1, std::ssize(past));
      for (int64_t i = std::max<int64_t>(shared - kReach, 0); i < end; ++i) {
        visit(past[shared], past[i], weight * closeness_[std::abs(i - shared)]);
      }
    }
  }

  Scores Score(Session session) const override {
    Scores scores;
    ForEachVote(session, [&](ItemIndex /*shared*/, ItemIndex item, float weight) {
      scores[item] += weight;
    });
    return scores;
  }

  const SessionKnnArtifacts& knn_;
  std::array<float, kReach + 1> closeness_{};
};

}  // namespace

Architecture SessionKnnArchitecture() {
  return {"session-knn",
          true,
          {kSettings.begin(), kSettings.end()},
          MakeCountingLearner<Count>,
          SessionKnn::Make};
}

}  // namespace spare
