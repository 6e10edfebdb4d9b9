#include <cmath>

#include "tests/support/trained.h"

namespace spare {
namespace {

v1::RecommendRequest TentRequest(const std::string& rules) {
  return Proto<v1::RecommendRequest>("session { events { item_id: 'P1001' } } " + rules);
}

std::map<std::string, float> ScoresOf(const v1::RecommendResponse& reply) {
  std::map<std::string, float> scores;
  for (const v1::RecommendedItem& item : reply.items()) scores[item.item_id()] = item.score();
  return scores;
}

TEST(Rules, ABoostMultipliesOddsAndChangesNothingElse) {
  const auto plain = ScoresOf(Shop().Ask(TentRequest("k: 100")));
  const v1::RecommendResponse reply =
      Shop().Ask(TentRequest("return_attributes: 'brand' boosts { factor: 3 condition { attribute: "
                             "'Brand' any_of: 'Norrvik' } }"));
  int boosted = 0;
  for (const v1::RecommendedItem& item : reply.items()) {
    const bool is_boosted = item.attributes().at("brand") == "Norrvik";
    if (is_boosted && !plain.contains(item.item_id())) continue;  // The boost made it a candidate.
    boosted += is_boosted ? 1 : 0;
    EXPECT_NEAR(item.score() - plain.at(item.item_id()), is_boosted ? std::log(3) : 0, 1e-3);
  }
  EXPECT_GT(boosted, 0);
}

TEST(Rules, ABoostReachesItemsThatWereNoCandidates) {
  for (const char* session : {"session { events { item_id: 'P1001' } }", ""}) {
    const v1::RecommendResponse reply = Shop().Ask(Proto<v1::RecommendRequest>(
        absl::StrCat(session,
                     " k: 50 return_attributes: 'category' boosts { factor: 1e12 condition { "
                     "attribute: 'category' any_of: 'Coffee' } }")));
    for (const v1::RecommendedItem& item : reply.items())
      EXPECT_EQ(item.attributes().at("category"), "Coffee");
  }
}

TEST(Rules, ACapKeepsTheBestOfEachValue) {
  const v1::RecommendResponse plain = Shop().Ask(TentRequest("k: 100 return_attributes: 'brand'"));
  Ids expected;
  std::map<std::string, int> taken;
  for (const v1::RecommendedItem& item : plain.items()) {
    if (++taken[item.attributes().at("brand")] <= 2 && expected.size() < 8)
      expected.push_back(item.item_id());
  }
  EXPECT_EQ(IdsOf(Shop().Ask(TentRequest("k: 8 caps { attribute: 'brand' max_per_value: 2 }"))),
            expected);
}

TEST(Rules, RulesThatDifferALittleDoNotGetEachOthersRememberedSets) {
  const Ids rules = {
      "filter { conditions { attribute: 'brand' any_of: 'Norrvik' } }",
      "filter { conditions { attribute: 'brand' none_of: 'Norrvik' } }",
      "filter { conditions { attribute: 'brand' any_of: ['Norr', 'vik'] } }",
      "filter { conditions { attribute: 'category' any_of: 'Norrvik' } }",
      "filter { conditions { attribute: 'price' min: 100 } }",
      "filter { conditions { attribute: 'price' max: 100 } }",
      "filter { conditions { attribute: 'price' max: 200 } }",
      "filter { conditions { attribute: 'price' max: 200 } exclude_item_ids: 'P1002' }",
      "boosts { factor: 2 condition { attribute: 'brand' any_of: 'Norrvik' } }",
      "boosts { factor: 3 condition { attribute: 'brand' any_of: 'Norrvik' } }"};
  for (size_t i = 0; i < 2 * rules.size(); ++i) {
    const v1::RecommendRequest request = TentRequest(rules[i % rules.size()]);
    const auto fresh = Shop().recommender->With(std::span<const ItemState>());
    EXPECT_EQ(ScoresOf(Shop().Ask(request)), ScoresOf(Must(SystemOf(fresh).AskOne(request)))) << i;
  }
}

TEST(Rules, AFilterThatNothingPassesGivesAnEmptyList) {
  EXPECT_TRUE(Shop()
                  .Ask(TentRequest("filter { conditions { attribute: 'price' max: 0 } }"))
                  .items()
                  .empty());
}

TEST(Rules, RankGivesTheScoresThatRecommendWould) {
  const v1::RecommendResponse expected = Shop().Ask(RequestFor({"P1001", "P1030"}, 20, true));
  Ids ids = IdsOf(expected);
  std::ranges::sort(ids);
  ExpectSameItems(LiveShop{Shop().recommender}.Rank({"P1001", "P1030"}, ids), expected);
}

TEST(Rules, ABadRuleIsRefusedByItsField) {
  const std::map<std::string, std::string> cases = {
      {"filter { conditions { attribute: 'colour' any_of: 'red' } }",
       "filter.conditions[0].attribute names 'colour', but"},
      {"filter { conditions { any_of: 'red' } }", "filter.conditions[0].attribute is empty"},
      {"filter { conditions { attribute: 'brand' } }", "filter.conditions[0] needs any_of"},
      {"filter { conditions { attribute: 'brand' max: 5 } }",
       "filter.conditions[0].max gives a range"},
      {"filter { conditions { attribute: 'price' min: nan } }",
       "filter.conditions[0].min is not a number"},
      {"filter { conditions { attribute: 'price' min: 2 max: 1 } }",
       "filter.conditions[0].min is above max"},
      {"caps { attribute: 'brand' }", "caps[0].max_per_value"},
      {"caps { attribute: 'colour' max_per_value: 1 }", "caps[0].attribute names"},
      {"boosts { factor: 2 }", "boosts[0].condition.attribute is empty"},
      {"boosts { factor: -1 condition { attribute: 'price' min: 1 } }", "boosts[0].factor is -1"},
      {"boosts { factor: nan condition { attribute: 'price' min: 1 } }", "boosts[0].factor is nan"},
  };
  const SystemUnderTest system = SystemOf(Shop().recommender);
  for (const auto& [rules, message] : cases)
    EXPECT_THAT(system.AskOne(TentRequest(rules)).status(), IsBadInput(message));
  v1::RecommendRequest many;
  for (int i = 0; i < 101; ++i) many.add_caps();
  EXPECT_THAT(system.AskOne(many).status(), IsBadInput("caps has 101"));
}

}  // namespace
}  // namespace spare
