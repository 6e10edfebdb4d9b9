#include <cmath>

#include "models/popularity.h"
#include "tests/support/trained.h"

namespace spare {
namespace {

using testing::ElementsAre;

TEST(Baselines, PopularCountsSessionsAndNotOneShoppersRepeats) {
  const TrainedModel model(LogOf({"a a a a a b", "b c", "c b"}),
                           {.model = "popular", .settings = {"recency=0"}});
  EXPECT_THAT(IdsOf(model.Ask(RequestFor({}))), ElementsAre("b", "c", "a"));
}

TEST(Baselines, RecentGivesTheSessionNewestFirstAndThenPopularItems) {
  const TrainedModel model(LogOf({"a b c d"}), {.model = "recent"});
  const v1::RecommendResponse reply = model.Ask(RequestFor({"b", "a", "c", "b"}, 20, true));
  EXPECT_THAT(IdsOf(reply), ElementsAre("b", "c", "a", "d"));
  EXPECT_EQ(reply.items(3).source(), v1::SOURCE_POPULAR);
}

TEST(Baselines, ItemKnnMatchesASumWorkedOnPaper) {
  const TrainedModel model(
      LogOf({"a x", "b x", "b y"}),
      {.model = "item-knn", .settings = {"recency=0", "popularity=0", "decay=0.5"}});
  const v1::RecommendResponse reply = model.Ask(RequestFor({"a", "b"}, 2));
  EXPECT_THAT(IdsOf(reply), ElementsAre("x", "y"));
  EXPECT_NEAR(std::exp(reply.items(0).score()), 0.5F / std::sqrt(2.0F) + 0.5F, 1e-6);
  EXPECT_NEAR(std::exp(reply.items(1).score()), 1 / std::sqrt(2.0F), 1e-6);
}

TEST(Baselines, SessionKnnMatchesASumWorkedOnPaper) {
  const TrainedModel model(LogOf({"a b x y", "z a", "x y"}),
                           {.model = "session-knn",
                            .settings = {"recency=0", "rarity=0", "decay=0.5", "closeness=0.5"}});
  // The first session is as similar as 1.5 / sqrt(4), and the second as 0.5 / sqrt(2).
  const v1::RecommendResponse reply = model.Ask(RequestFor({"a", "b"}));
  EXPECT_THAT(IdsOf(reply), ElementsAre("x", "y", "z"));
  EXPECT_NEAR(std::exp(reply.items(0).score()), 0.75F * 0.5F, 1e-6);
  EXPECT_NEAR(std::exp(reply.items(1).score()), 0.75F * 0.25F, 1e-6);
  EXPECT_NEAR(std::exp(reply.items(2).score()), 0.25F / std::sqrt(2.0F), 1e-6);
}

TEST(BestAllowed, StoppingEarlyGivesWhatScoringEveryItemDoes) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    Ranking weighted;
    const auto some = std::make_shared<ItemSet>();
    for (ItemIndex item = 0; item < 500; ++item) {
      weighted.push_back({item, std::exp(static_cast<float>(random() % 100) / 10)});
      if (random() % 10 == 0) some->Add(item);
    }
    KeepBest(weighted.size(), weighted);
    const std::array boosts = {Boost{some, std::normal_distribution<float>(0, 4)(random)}};
    Ranking expected = weighted;
    for (ScoredItem& each : expected)
      each.score = Boosted({each.item, LogOdds(each.score)}, boosts);
    const size_t k = random() % 40;
    KeepBest(k, expected);
    EXPECT_TRUE(std::ranges::equal(BestAllowed(weighted, k, {}, boosts), expected, {},
                                   &ScoredItem::item, &ScoredItem::item));
  }
}

}  // namespace
}  // namespace spare
