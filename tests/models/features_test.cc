#include "models/spare/features.h"

#include "models/nn/ranker.h"
#include "tests/support/trained.h"

namespace spare {
namespace {

using Values = std::map<std::string_view, float>;

// Four items in two dimensions. The shopper viewed 0, then 1, then 0 again. Both link to item 2,
// and nothing links to item 3. The expected values were worked out on paper.
Values FeaturesOf(ItemIndex candidate) {
  const ItemVectors vectors = {2, {1, 0, 0.6F, 0.8F, 0.8F, 0.6F, 0, 1}};
  const ItemGraph graph(Rows<Link>({0, 1, 2, 2, 2}, {{2, 0.0625F, 3, 1, 2}, {2, 0.1296F, 4, 2, 2}}),
                        Rows<Neighbour>({0, 1, 2, 2, 2}, {{2, 0.0256F, Neighbour::kDirect},
                                                          {2, 0.1296F, Neighbour::kDirect}}));
  const std::vector<ItemStatistics> statistics = {
      {.events = 11,
       .log_events = 2.4F,
       .log_recent_sessions = 1.4F,
       .return_rate = 0.4F,
       .exit_rate = 0.2F},
      {.events = 3},
      {9, 2.2F, 2, 1.8F, 1.6F, 1.2F, 0.1F, 0.05F, 0.3F, 0.9F, 0.9F, 0.1F},
      {}};
  const std::vector<ItemIndex> session = {0, 1, 0};
  const std::vector<float> session_vector = {1, 4};  // So the logits are 1, 3.8, 3.2 and 4.
  const Ranking best = {{3, 4}, {2, 3.2F}};

  std::vector<float> row;
  FeatureExtractor(session, graph, statistics)
      .Describe({&candidate, 1}, session_vector, best, {vectors}, row);
  Values values;
  for (const std::string_view name : FeatureNames()) values.emplace(name, row.at(values.size()));
  return values;
}

void ExpectFeatures(ItemIndex candidate, const Values& expected) {
  const Values actual = FeaturesOf(candidate);
  for (const auto& [name, value] : expected) EXPECT_NEAR(actual.at(name), value, 1e-5) << name;
}

// clang-format off
TEST(Features, OfAnItemThatTheGraphReaches) {
  ExpectFeatures(2, {
      {"log_probability", 1.91445}, {"gap_to_best", 0.6}, {"cosine_to_last", 0.6},
      {"cosine_to_previous", 1.92}, {"highest_cosine", 1.92}, {"mean_cosine", 1.76},
      {"in_session", 0}, {"freshness", 0},

      {"log_after_last", 0.346574}, {"chance_after_last", 0.75}, {"log_before_last", 0.549306},
      {"log_with_last", 0.693147}, {"link_to_last", 0.75}, {"path_from_last", 0.6},
      {"link_to_previous", 0.9}, {"decayed_links", 0.948238}, {"decayed_paths", 0.887955},
      {"decayed_chance_after", 1.06066}, {"strongest_link", 0.9},
      {"mean_chance_together", 1.148556}, {"log_together", 1.039721},
      {"log_linked_items", 1.098612}, {"linked_share", 1},

      {"log_events", -0.4}, {"log_sessions", -0.5}, {"log_season_sessions", -0.1},
      {"log_recent_sessions", 0.3}, {"log_latest_sessions", 0.1}, {"return_rate", -0.2},
      {"stay_rate", 0.15}, {"entry_rate", 0.4}, {"first_seen", 0.3}, {"last_seen", -0.3}});
}

TEST(Features, OfTheSessionsOwnItems) {
  ExpectFeatures(0, {
      {"log_probability", 0.81445}, {"cosine_to_last", 1}, {"highest_cosine", 1.2},
      {"mean_cosine", 0.6}, {"in_session", 1}, {"log_views", 0.693147}, {"freshness", 1},
      {"log_age", 0}, {"is_last", 1}, {"is_second_last", 0}, {"is_first", 1},
      {"decayed_views", 1.64}, {"followed_last", 0}, {"preceded_last", 0}});
  ExpectFeatures(1, {
      {"log_views", 0}, {"freshness", 0.5}, {"log_age", 0.346574}, {"log_distinct_age", 0.346574},
      {"is_last", 0}, {"is_second_last", 1}, {"is_first", 0}, {"decayed_views", 0.8},
      {"followed_last", 0.693147}, {"preceded_last", 0.693147}});
}

TEST(Features, OfTheContextAndOfAnItemOutsideTheGraph) {
  ExpectFeatures(3, {
      {"best_logit", -1.166667}, {"log_length", -0.113706}, {"distinct_share", -0.5},
      {"last_repeats_itself", 0}, {"last_is_a_return", 1}, {"last_log_events", -0.3},
      {"last_return_rate", 0.7}, {"last_exit_rate", 0.1}, {"last_recent_sessions", 0.2},
      {"coherence", 0.6}, {"gap_to_best", 1}, {"decayed_links", 0}, {"linked_share", 0}});
}
// clang-format on

// A version from before the first feature was added has no name and no weights for it.
TEST(Ranker, AVersionThatLacksAFeatureLoadsAndOneWithAnUnknownFeatureIsRefused) {
  const TrainedModel model(GenerateShop({.sessions = 300}), {.settings = {"epochs=1"}});
  const auto publish = [&](const auto& change) {
    Version version = model.Stored();
    version.self_test.Clear();
    change(version.artifacts.ranker.value());
    const Published published =
        Must(model.store.Publish(version.training, Must(ToComponents(version))));
    return Recommender::Open(model.store, published.version, Device::kCpu);
  };
  const auto without_first = [&](bool removed) {
    return SystemOf(Must(publish([&](RankerArtifacts& ranker) {
      for (const char* name : {"w1", "direct"}) {
        auto& [shape, values] = ranker.network.weights.at(name);
        const auto width = std::ssize(values) / std::ssize(ranker.features);
        std::fill_n(values.begin(), width, 0);
        if (!removed) continue;
        values.erase(values.begin(), values.begin() + width);
        --shape.front();
      }
      if (removed) ranker.features.erase(ranker.features.begin());
    })));
  };
  const v1::RecommendRequest request = RequestFor(model.SessionIds(0));
  const v1::RecommendResponse lacking = Must(without_first(true).AskOne(request));
  ExpectSameItems(lacking, Must(without_first(false).AskOne(request)));
  EXPECT_NE(lacking.items(0).score(), model.Ask(request).items(0).score());

  EXPECT_THAT(publish([](RankerArtifacts& ranker) { ranker.features.back() = "moon_phase"; }),
              FailsWith(absl::StatusCode::kFailedPrecondition, "moon_phase"));
}

}  // namespace
}  // namespace spare
