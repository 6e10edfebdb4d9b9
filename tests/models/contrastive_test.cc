#include <cmath>
#include <set>

#include "models/training/layers/side_information.h"
#include "models/training/losses/miner.h"
#include "models/training/losses/similarity.h"
#include "tests/support/support.h"

namespace spare {
namespace {

using testing::AnyOf;
using testing::Each;
using testing::ElementsAre;

// Each letter is an item.
std::vector<ItemIndex> Letters(std::string_view text) { return {text.begin(), text.end()}; }

// The values are those of NLTK 3.10's sentence_bleu, with our weights and its smoothing method7.
TEST(Similarity, BleuMatchesNltk) {
  struct Case {
    Ids references;
    std::string candidate;
    double score;
  };
  Bleu bleu;
  for (const auto& [texts, candidate, score] :
       std::vector<Case>{{{"abcde"}, "abcde", 1.199036},
                         {{"abcde"}, "abx", 0.291519},
                         {{"abc", "bcdbcd", "xa"}, "bcdbcxa", 0.997031},
                         {{"aab"}, "aaaa", 0.453926},
                         {{"abc"}, "c", 0.05937},
                         {{"abc"}, "xy", 0},
                         {{"ab", "abcd"}, "cab", 0.669917}}) {
    std::vector<std::vector<ItemIndex>> references;
    for (const std::string& text : texts) references.push_back(Letters(text));
    bleu.SetReferences(std::vector<Session>(references.begin(), references.end()));
    for (int again = 0; again < 2; ++again)
      EXPECT_NEAR(bleu.Score(Letters(candidate)), score, 1e-5) << candidate;
  }
}

TEST(Similarity, TheOtherMeasuresMatchValuesWorkedOnPaper) {
  EXPECT_FLOAT_EQ(CosineSimilarity(Letters("abca"), Letters("cdbbe")), 2 / std::sqrt(12.0F));
  EXPECT_FLOAT_EQ(JaccardSimilarity(Letters("abca"), Letters("cdbbe")), 2 / 5.0F);
  EXPECT_FLOAT_EQ(EditSimilarity(Letters("kitten"), Letters("sitting")), 1 - 3 / 7.0F);
  EXPECT_FLOAT_EQ(EditSimilarity(Letters("abcd"), Letters("acbd")), 1 - 1 / 4.0F);
  EXPECT_FLOAT_EQ(EditSimilarity(Letters("ca"), Letters("abc")), 0);
}

Miner MinerOf(const History& history, const Ids& settings) {
  return {history, ContrastiveOptions(Must(Settings::Parse(kContrastiveSettings, settings))), 50,
          1};
}

TEST(Miner, PositivesShareTheTargetAndNegativesAreNearMisses) {
  Ids sessions = {"a b T", "p T"};
  for (int i = 0; i < 100; ++i) {
    sessions.insert(sessions.end(), {"a b near miss", "z z z b y y y far off"});
    sessions.insert(sessions.end(), 5, "unrelated things");
  }
  const EventLog log = LogOf(sessions);
  const History history(log.sessions);
  for (const char* similarity : {"bleu", "cosine", "jaccard", "levenshtein"}) {
    Miner miner = MinerOf(
        history, {"contrastive=supervised", "k=2", absl::StrCat("similarity=", similarity)});
    std::multiset<std::string> targets;
    for (int round = 0; round < 300; ++round) {
      const Contrasts contrasts = miner.Mine(std::vector<Example>{{0, 2}});
      const Ids ids = IdsOf(log.catalog, contrasts.items);
      ASSERT_EQ(contrasts.positives, 3);
      ASSERT_EQ(ids.size(), 1 + 3 + 4);
      EXPECT_THAT(std::span(ids).first(4), ElementsAre("b", "T", AnyOf("b", "p"), AnyOf("b", "p")));
      targets.insert(ids[5]);
    }
    EXPECT_GT(targets.count("miss"), 3 * targets.count("off")) << similarity;
    EXPECT_GT(targets.count("miss"), 3 * targets.count("things")) << similarity;
  }
}

TEST(Miner, TheSelfSupervisedVariantReadsNoTarget) {
  const EventLog log = LogOf({"a b T", "c d U"});
  const History history(log.sessions);
  const Ids ids = IdsOf(log.catalog, MinerOf(history, {"contrastive=self", "k=20"})
                                         .Mine(std::vector<Example>{{0, 2}, {1, 2}})
                                         .items);
  ASSERT_EQ(ids.size(), 2 * 41);
  EXPECT_THAT(std::set(ids.begin(), ids.begin() + 21), ElementsAre("a", "b"));
  EXPECT_THAT(std::span(ids).subspan(21, 20), Each("d"));
}

TEST(SideInformation, AnItemTakesTheMeanOfThePairsThatItShares) {
  EventLog log = LogOf({"a b c"});
  log.catalog.AddAttribute({"colour", {"red | blue|red", "blue", "red|green"}});
  log.catalog.AddAttribute({"name", {"Mug", "red", ""}});
  const SideInformation side(log.catalog);
  EXPECT_EQ(side.pairs, 2);
  ASSERT_EQ(side.matrix[0].size(), 2);
  EXPECT_EQ(side.matrix[0][0].weight, 0.5);
  ASSERT_EQ(side.matrix[1].size() + side.matrix[2].size(), 2);
  EXPECT_NE(side.matrix[1][0].column, side.matrix[2][0].column);
}

}  // namespace
}  // namespace spare
