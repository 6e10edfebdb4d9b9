#include "recommend/placements.h"

#include "absl/strings/str_format.h"
#include "nlohmann/json.hpp"
#include "recommend/item_search.h"
#include "tests/support/trained.h"

namespace spare {
namespace {

using Json = nlohmann::json;
using testing::Contains;
using testing::Not;

Placements::Shared With(const std::string& placements) {
  return Must(Placements::Parse(absl::StrCat(R"({"placements": [)", placements, "]}")));
}

v1::RecommendRequest At(const std::string& placement, int k = 0) {
  v1::RecommendRequest request = RequestFor(Shop().SessionIds(5), k);
  request.set_placement(placement);
  return request;
}

TEST(Placements, AFaultIsRefusedWithItsPlace) {
  const auto arms = [](const char* list) {
    return absl::StrCat(R"({"name": "b", "experiment": {"name": "e", "arms": [)", list, "]}}");
  };
  for (const auto& [second, cause] : std::vector<std::pair<std::string, std::string>>{
           {R"({"name": "b", "kk": 1})", "placements[1] has no field 'kk'"},
           {R"({"name": "b", "session": {}})", "placements[1] has no field 'session'"},
           {R"({"name": "b", "strategy": "best"})", "placements[1].strategy cannot be 'best'"},
           {R"({"name": "a"})", "placements[1].name is 'a', which is taken"},
           {R"({"name": "b", "pins": [{"item_id": "x"}]})", "placements[1].pins[0].position is 0"},
           {R"({"name": "b", "pins": [{"until": "May"}]})",
            "placements[1].pins[0].until must be a time"},
           {R"({"name": "b", "caps": [], "caps": []})", "'caps' twice"},
           {R"([{"name": "b"}])", "placements must be a list of objects"},
           {arms(R"([{"name": "x", "share": 50}, {"name": "y", "share": 50}])"),
            "placements[1].experiment.arms must be a list"},
           {R"({"name": "b", "share": 5})", "placements[1].share belongs"},
           {arms(R"({"name": "x", "share": 100})"), "placements[1].experiment.arms needs"},
           {arms(R"({"name": "x", "share": 50}, {"name": "y", "share": 40})"),
            "placements[1].experiment.arms has shares that add up to 90"},
           {arms(R"({"name": "x", "share": 100}, {"name": "y"})"), "arms[1].share must"},
           {arms(R"({"name": "x", "share": 50}, {"name": "y", "share": 50, "k": -1})"),
            "placements[1].experiment.arms[1].k is -1"}}) {
    EXPECT_THAT(Placements::Parse(R"({"placements": [{"name": "a"}, )" + second + "]}"),
                IsBadInput(cause));
  }
  EXPECT_THAT(
      With(
          arms(
              R"({"name": "x", "share": 50}, {"name": "y", "share": 50, "caps": [{"attribute": "colour", "max_per_value": 1}]})"))
          ->CheckAgainst(Shop().recommender->inventory()),
      IsBadInput("placements[0].experiment.arms[1].caps[0].attribute names 'colour'"));
}

TEST(Placements, NoDamageToAFileEscapesAsAnException) {
  const std::string good =
      R"({"blocked_item_ids": ["a"], "placements": [{"name": "a", "pins": [{"item_id": "x", "position": 1}],
      "experiment": {"name": "e", "arms": [{"name": "x", "share": 50, "pins": []}, {"name": "y", "share": 50}]}}]})";
  ASSERT_OK(Placements::Parse(good).status());
  std::mt19937 random(1);
  for (int i = 0; i < 3000; ++i) {
    std::string text = good;
    const std::array parts = {"", "null", "[", "]", "{}", ",", "\"", "0", "\xff"};
    text.replace(random() % text.size(), random() % 6, parts[random() % parts.size()]);
    const absl::Status status = Placements::Parse(text).status();
    EXPECT_TRUE(status.ok() || absl::IsInvalidArgument(status)) << text;
  }
}

TEST(Placements, ArmsShareTheKeysAsPlannedAndIndependently) {
  const auto experiment = [](const char* name) {
    return absl::StrFormat(
        R"({"name": "%1$s", "experiment": {"name": "%1$s", "arms": [{"name": "x", "share": 20},
        {"name": "none", "share": 0}, {"name": "y", "share": 80}]}})",
        name);
  };
  const auto placements = With(experiment("a") + "," + experiment("b"));
  std::map<std::string, int> counts;
  for (int key = 0; key < 20000; ++key)
    ++counts[placements->Find("a")->ArmFor(absl::StrCat(key)).name +
             placements->Find("b")->ArmFor(absl::StrCat(key)).name];
  EXPECT_EQ(counts.size(), 4);
  for (const auto& [arms, expected] :
       {std::pair("xx", 800), {"xy", 3200}, {"yx", 3200}, {"yy", 12800}})
    EXPECT_NEAR(counts[arms], expected, 4 * std::sqrt(expected));
}

TEST(Placements, AnArmBeatsTheRequestWhichBeatsThePlacementAndRulesAddUp) {
  const auto placements =
      With(R"({"name": "p", "k": 3, "revenueWeight": 0.5, "strategy": "STRATEGY_SIMILAR",
      "boosts": [{"condition": {"attribute": "price", "min": 9}, "factor": 2}],
      "experiment": {"name": "e", "arms": [{"name": "same", "share": 50},
                                           {"name": "bare", "share": 50, "k": 4, "boosts": [], "revenueWeight": 0}]}})");
  auto message = Proto<v1::RecommendRequest>(
      R"(placement: "p" k: 7 arm: "same" boosts {condition {attribute: "price" max: 5} factor: 3})");
  const auto summary = [&] {
    const Request request = Must(Decode(message, placements.get()));
    EXPECT_EQ(request.strategy, v1::STRATEGY_SIMILAR);
    return std::tuple(request.k, request.boosts.size() + request.arm->request.boosts.size(),
                      request.revenue_weight);
  };
  EXPECT_EQ(summary(), std::tuple(7, 2, 0.5F));
  message.set_arm("bare");
  EXPECT_EQ(summary(), std::tuple(4, 1, 0.0F));
  message.set_arm("other");
  EXPECT_THAT(Decode(message, placements.get()), FailsWith(absl::StatusCode::kNotFound, "no arm"));
}

TEST(Placements, StoredRulesGiveWhatTheSameRulesInARequestDo) {
  const LiveShop shop = {Shop().recommender->With(With(R"(
      {"name": "cheap", "filter": {"conditions": [{"attribute": "price", "max": 60}]}},
      {"name": "dear", "filter": {"conditions": [{"attribute": "price", "min": 60}]}})"))};
  const auto own = Proto<v1::Condition>(R"(attribute: "brand" none_of: "Fellmark")");
  for (const auto& [name, stored] :
       {std::pair("cheap", "max: 60"), {"dear", "min: 60"}, {"cheap", "max: 60"}}) {
    v1::RecommendRequest by_name = At(name);
    v1::RecommendRequest in_full = At("");
    *in_full.mutable_filter()->add_conditions() =
        Proto<v1::Condition>(absl::StrCat("attribute: 'price' ", stored));
    ExpectSameItems(shop.Ask(by_name), shop.Ask(in_full));
    for (auto* request : {&by_name, &in_full}) *request->mutable_filter()->add_conditions() = own;
    ExpectSameItems(shop.Ask(by_name), shop.Ask(in_full));
  }
}

TEST(Placements, StoredExclusionsHoldOnlyForTheirPlacement) {
  const Ids plain = IdsOf(Shop().Ask(At("")));
  const Json placement = {{"name", "p"}, {"filter", {{"exclude_item_ids", {plain[0], "unknown"}}}}};
  const LiveShop shop = {Shop().recommender->With(With(placement.dump() + R"(, {"name": "q"})"))};
  for (int round = 0; round < 2; ++round) {
    EXPECT_THAT(IdsOf(shop.Ask(At("p"))),
                testing::AllOf(Not(Contains(plain[0])), Contains(plain[1])));
    EXPECT_EQ(IdsOf(shop.Ask(At("q"))), plain);
  }
}

TEST(Pins, GoToTheirPositionsAndLeaveTheRestInOrderForAnyK) {
  std::mt19937 random(1);
  const v1::RecommendResponse plain = Shop().Ask(At("", 60));
  for (int round = 0; round < 50; ++round) {
    Ids pool = IdsOf(plain);
    std::shuffle(pool.begin(), pool.begin() + 30, random);
    std::map<int, std::string> pins;
    for (int i = 0; i < 4; ++i) pins[1 + static_cast<int>(random() % 12)] = pool[i];
    Json placement = {{"name", "p"}};
    std::vector<v1::RecommendedItem> expected(plain.items().begin(), plain.items().end());
    for (const auto& pin : pins)
      std::erase_if(expected, [&](auto& item) { return item.item_id() == pin.second; });
    for (const auto& [position, id] : pins) {
      placement["pins"].push_back({{"item_id", id}, {"position", position}});
      expected.insert(expected.begin() + position - 1, v1::RecommendedItem(expected[position - 1]))
          ->set_item_id(id);
    }
    const int k = 1 + static_cast<int>(random() % 15);
    v1::RecommendRequest request = At("p", k);
    request.set_explain(true);
    const v1::RecommendResponse reply =
        LiveShop{Shop().recommender->With(With(placement.dump()))}.Ask(request);
    ASSERT_EQ(reply.items().size(), k);
    for (int i = 0; i < k; ++i) {
      EXPECT_EQ(reply.items(i).item_id(), expected[i].item_id());
      EXPECT_FLOAT_EQ(reply.items(i).score(), expected[i].score());
      EXPECT_EQ(reply.items(i).explanation().reason() == v1::REASON_PINNED, pins.contains(i + 1));
    }
  }
}

TEST(Pins, DoNotUseUpACap) {
  v1::RecommendRequest request = At("", 4);
  *request.add_caps() = Proto<v1::Cap>("attribute: 'category' max_per_value: 1");
  const std::string best = Shop().Ask(request).items(0).item_id();
  const Json placement = {{"name", "p"}, {"pins", {{{"item_id", best}, {"position", 9}}}}};
  const LiveShop shop = {Shop().recommender->With(With(placement.dump()))};
  v1::RecommendRequest without = request;
  without.mutable_filter()->add_exclude_item_ids(best);
  request.set_placement("p");
  ExpectSameItems(shop.Ask(request), shop.Ask(without));
}

TEST(Pins, RespectDatesStockTheFilterAndVariants) {
  LiveShop shop = {Shop().recommender->With(With(R"({"name": "p", "k": 3, "pins": [
      {"item_id": "red", "position": 1, "from": "2030-01-01T00:00:00Z", "until": "2030-02-01T00:00:00Z"}]})"))};
  for (const char* id : {"blue", "red"})
    shop.Update(Proto<v1::ItemUpdate>(absl::StrFormat(
        "item_id: '%1$s' parent_id: 'P1001' attributes {key: 'colour' value: '%1$s'}", id)));
  const auto is_pinned = [&](const std::string& fields) {
    v1::RecommendRequest request = At("p");
    request.MergeFrom(Proto<v1::RecommendRequest>(fields));
    return shop.Ask(request).items(0).item_id() == "red";
  };
  const std::string during = "time {seconds: 1893456000} ";
  EXPECT_TRUE(is_pinned(during));
  EXPECT_FALSE(is_pinned("time {seconds: 1893455999}"));
  EXPECT_FALSE(is_pinned("time {seconds: 1896134400}"));
  EXPECT_FALSE(is_pinned(during + "filter {conditions {attribute: 'colour' any_of: 'blue'}}"));
  EXPECT_FALSE(is_pinned(during + "filter {exclude_item_ids: 'P1001'}"));
  const auto search = Proto<v1::SearchItemsRequest>("query: 'RED tent'");
  EXPECT_EQ(Must(SearchItems(*shop.recommender, search, NeverStop)).items(0).item_id(), "red");
  shop.Update(Proto<v1::ItemUpdate>("item_id: 'red' available: false"));
  EXPECT_FALSE(is_pinned(during));
}

TEST(BlockedItems, StayOutWhateverUpdatesSayUntilTheListChanges) {
  LiveShop shop = {Shop().recommender->With(
      Must(Placements::Parse(R"({"blocked_item_ids": ["P1001", "later", "never"]})")))};
  for (const char* update :
       {"item_id: 'P1001' available: true", "item_id: 'size' parent_id: 'P1001'",
        "item_id: 'later' attributes {key: 'name' value: 'Tent'}"})
    shop.Update(Proto<v1::ItemUpdate>(update));
  const Ids blocked = {"P1001", "size", "later", "never"};
  const auto all = [&] { return IdsOf(shop.Ask(RequestFor({"P1002"}, 1000))); };
  EXPECT_THAT(all(), Not(Contains(testing::AnyOfArray(blocked))));
  const v1::RecommendResponse ranked = shop.Rank({}, blocked);
  EXPECT_EQ(std::ranges::count(ranked.items(), true, &v1::RecommendedItem::unavailable), 4);
  const auto search = Proto<v1::SearchItemsRequest>("query: 'later'");
  EXPECT_EQ(Must(SearchItems(*shop.recommender, search, NeverStop)).items().size(), 0);

  shop.recommender = shop.recommender->With(With(""));
  EXPECT_THAT(all(), testing::IsSupersetOf({"size", "later"}));
  EXPECT_EQ(Must(SearchItems(*shop.recommender, search, NeverStop)).items().size(), 1);
}

TEST(LiveTrends, LeaveTheCachedRulesAnInventoryToPointTo) {
  LiveShop shop = {Shop().recommender->With(With(R"({"name": "p"})"))};
  const v1::RecommendResponse before = shop.Ask(At("p"));
  const Inventory* const inventory = &shop.recommender->inventory();
  shop.recommender = shop.recommender->With(Trends{{"P1001", 50}});
  ASSERT_EQ(&shop.recommender->inventory(), inventory);
  ExpectSameItems(shop.Ask(At("p")), before);
}

TEST(LiveTrends, CountSessionsOnceAndFade) {
  LiveShop shop = {Shop().recommender};
  shop.Update(Proto<v1::ItemUpdate>("item_id: 'new' attributes {key: 'name' value: 'Kite'}"));
  const auto request = Proto<v1::RecommendRequest>("strategy: STRATEGY_TRENDING k: 1000");
  TrendCounter counter;
  const auto trending = [&](absl::Duration elapsed) {
    return IdsOf(LiveShop{shop.recommender->With(counter.Advance(elapsed))}.Ask(request));
  };
  const Ids before = trending({});
  for (int i = 0; i < 1000; ++i) counter.Count("bot", "new", static_cast<EventType>(i % 6), {});
  EXPECT_EQ(trending({}), before);

  for (int i = 0; i < 30; ++i) counter.Count(absl::StrCat(i), "new", EventType::kView, {});
  Ids expected = before;
  std::ranges::rotate(expected, expected.end() - 1);
  EXPECT_EQ(trending({}), expected);
  EXPECT_EQ(trending(absl::Hours(48)), before);
}

}  // namespace
}  // namespace spare
