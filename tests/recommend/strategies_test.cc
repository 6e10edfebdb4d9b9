#include "recommend/strategies.h"

#include <set>

#include "core/timestamps.h"
#include "tests/support/trained.h"

namespace spare {
namespace {

using testing::Contains;
using testing::Each;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

const TrainedModel& Selling() {
  static const TrainedModel kShop(GenerateShop({.sessions = 6000, .sells = true}));
  return kShop;
}

std::string IdOf(std::string_view name) {
  const std::vector<std::string>& names = Selling().log.catalog.FindAttribute("name")->values;
  return Selling().log.catalog.id(std::ranges::find(names, name) - names.begin());
}

Ids NamesIn(const v1::RecommendRequest& request) {
  const Catalog& catalog = Selling().log.catalog;
  Ids names;
  for (const std::string& id : IdsOf(Selling().Ask(request)))
    names.push_back(catalog.FindAttribute("name")->values[catalog.Find(id).value_or(0)]);
  return names;
}

v1::RecommendRequest Asking(v1::Strategy strategy, const Ids& session, v1::EventType type, int k) {
  v1::RecommendRequest request = RequestFor(session, k);
  request.set_strategy(strategy);
  for (v1::Event& event : *request.mutable_session()->mutable_events()) event.set_type(type);
  return request;
}

v1::RecommendRequest RandomRequest(const TrainedModel& model, std::mt19937& random) {
  v1::RecommendRequest request;
  request.set_strategy(Strategies()[random() % Strategies().size()]);
  for (auto* events : {request.mutable_session()->mutable_events(), request.mutable_history()}) {
    for (size_t left = random() % 6; left > 0; --left) {
      v1::Event& event = *events->Add();
      event.set_item_id(random() % 9 == 0 ? "unknown" : model.log.catalog.id(random() % 30));
      event.set_type(static_cast<v1::EventType>(random() % 7));
      if (random() % 2 == 0) event.mutable_time()->set_seconds(1'750'000'000 + random() % 999'999);
    }
  }
  request.mutable_time()->set_seconds(1'751'000'000);
  if (random() % 3 == 0) {
    v1::Condition& cheap = *request.mutable_filter()->add_conditions();
    cheap.set_attribute("price");
    cheap.set_max(60);
  }
  if (random() % 3 == 0) {
    v1::Cap& cap = *request.add_caps();
    cap.set_attribute("brand");
    cap.set_max_per_value(12);
  }
  if (random() % 4 == 0) request.set_revenue_weight(0.5);
  request.add_return_attributes("price");
  request.set_k(100);
  return request;
}

// With orders and without, since each strategy then has other sources.
TEST(Strategies, EveryReplyIsFullLawfulAndTheStartOfALongerOne) {
  for (const TrainedModel* model : {&Selling(), &Shop()}) {
    std::mt19937 random(1);
    for (int round = 0; round < 300; ++round) {
      v1::RecommendRequest request = RandomRequest(*model, random);
      SCOPED_TRACE(request.ShortDebugString());
      const v1::RecommendResponse reply = model->Ask(request);
      const Ids ids = IdsOf(reply);
      ASSERT_EQ(std::set(ids.begin(), ids.end()).size(), 100);
      EXPECT_TRUE(
          std::ranges::is_sorted(reply.items(), std::greater(), &v1::RecommendedItem::score));
      for (const v1::Event& event : request.session().events())
        EXPECT_THAT(ids, Not(Contains(event.item_id())));
      for (const v1::RecommendedItem& item : reply.items())
        EXPECT_TRUE(!request.has_filter() || std::stod(item.attributes().at("price")) <= 60);
      request.set_k(7);
      request.set_explain(true);
      EXPECT_EQ(IdsOf(model->Ask(request)), Ids(ids.begin(), ids.begin() + 7));
    }
  }
}

TEST(Strategies, RankReturnsEachListedItemOnce) {
  for (const TrainedModel* model : {&Selling(), &Shop()}) {
    std::mt19937 random(2);
    for (int round = 0; round < 100; ++round) {
      const v1::RecommendRequest like = RandomRequest(*model, random);
      v1::RankRequest request;
      request.set_strategy(like.strategy());
      request.set_revenue_weight(like.revenue_weight());
      request.set_explain(true);
      *request.mutable_session() = like.session();
      *request.mutable_history() = like.history();
      for (ItemIndex item = 0; item < 40; ++item) request.add_item_ids(model->log.catalog.id(item));
      Call call(Decode(request), model->recommender.get());
      Answer(PointersTo({&call, 1}));
      ASSERT_OK(call.status);
      std::set<ItemIndex> items;
      for (const ScoredItem& scored : call.result.items) items.insert(scored.item);
      EXPECT_EQ(std::tuple(call.result.size(), items.size(), *items.rbegin()),
                std::tuple(40, 40, 39));
    }
  }
}

TEST(Strategies, ATentGetsOtherTentsAsSimilarAndOtherKindsAsBoughtTogether) {
  for (const char* name : {"Fellmark Classic Tent", "Norrvik Pro Tent", "Windlow Basic Tent"}) {
    EXPECT_THAT(NamesIn(Asking(v1::STRATEGY_SIMILAR, {IdOf(name)}, v1::EVENT_TYPE_VIEW, 5)),
                Each(EndsWith("Tent")));
    for (const v1::EventType type :
         {v1::EVENT_TYPE_VIEW, v1::EVENT_TYPE_ADD_TO_CART, v1::EVENT_TYPE_PURCHASE})
      EXPECT_THAT(NamesIn(Asking(v1::STRATEGY_BOUGHT_TOGETHER, {IdOf(name)}, type, 5)),
                  Each(Not(EndsWith("Tent"))));
  }
}

TEST(Strategies, ACartIsASet) {
  for (const TrainedModel* model : {&Selling(), &Shop()}) {
    Ids cart = {"P1003", "P1027", "P1051", "P1372"};
    const auto ask = [&] {
      v1::RecommendRequest request =
          Asking(v1::STRATEGY_BOUGHT_TOGETHER, cart, v1::EVENT_TYPE_ADD_TO_CART, 300);
      request.set_explain(true);
      v1::RecommendResponse reply = model->Ask(request);
      reply.clear_request_id();
      return reply.SerializeAsString();
    };
    const std::string first = ask();
    while (std::ranges::next_permutation(cart).found) EXPECT_EQ(ask(), first);
  }
}

TEST(Strategies, EventsArePutInTheOrderOfTheirTimes) {
  v1::RecommendRequest request =
      Asking(v1::STRATEGY_SIMILAR, {"P1372", "P1003"}, v1::EVENT_TYPE_VIEW, 5);
  request.mutable_session()->mutable_events(0)->mutable_time()->set_seconds(200);
  request.mutable_session()->mutable_events(1)->mutable_time()->set_seconds(100);
  EXPECT_THAT(NamesIn(request), Each(EndsWith("Espresso Machine")));
}

TEST(Strategies, AnUnknownProductIsNotReplacedByAnEarlierOne) {
  const auto reply =
      Selling().Ask(Asking(v1::STRATEGY_SIMILAR, {"P1003", "?"}, v1::EVENT_TYPE_VIEW, 5));
  EXPECT_EQ(reply.items(0).source(), v1::SOURCE_POPULAR);
}

TEST(Strategies, ACustomerBuysSuppliesAgainAndNotTheMachine) {
  v1::RecommendRequest request = Asking(v1::STRATEGY_BUY_AGAIN, {}, v1::EVENT_TYPE_VIEW, 1);
  for (const char* name : {"Mokko Classic Coffee Beans", "Mokko Elite Espresso Machine"}) {
    v1::Event& event = *request.add_history();
    event.set_item_id(IdOf(name));
    event.set_type(v1::EVENT_TYPE_PURCHASE);
  }
  request.set_explain(true);
  EXPECT_THAT(NamesIn(request), Each(EndsWith("Beans")));
  EXPECT_EQ(Selling().Ask(request).items(0).explanation().reason(), v1::REASON_BOUGHT_BEFORE);
}

TEST(Strategies, TheCartLeadsWhatWillBeBoughtUntilItIsRemovedOrBought) {
  for (const TrainedModel* model : {&Selling(), &Shop()}) {
    v1::RecommendRequest request =
        Asking(v1::STRATEGY_PURCHASE, {"P1003", "P1002"}, v1::EVENT_TYPE_VIEW, 1);
    request.set_include_session_items(true);
    request.mutable_session()->mutable_events(0)->set_type(v1::EVENT_TYPE_ADD_TO_CART);
    EXPECT_EQ(IdsOf(model->Ask(request)), Ids{"P1003"});
    v1::Event& last = *request.mutable_session()->add_events();
    last.set_item_id("P1003");
    for (const v1::EventType type : {v1::EVENT_TYPE_REMOVE_FROM_CART, v1::EVENT_TYPE_PURCHASE}) {
      last.set_type(type);
      EXPECT_NE(IdsOf(model->Ask(request)), Ids{"P1003"});
    }
  }
}

TEST(Strategies, AnExplanationCountsTheOrdersThatHeldBoth) {
  v1::RecommendRequest request =
      Asking(v1::STRATEGY_BOUGHT_TOGETHER, {"P1003"}, v1::EVENT_TYPE_ADD_TO_CART, 20);
  request.set_explain(true);
  const EventLog& log = Selling().log;
  std::map<std::string, size_t> orders;  // Of those with the tent.
  for (size_t s = 0; s < log.sessions.size(); ++s) {
    std::set<std::string> bought;
    for (size_t i = 0; i < log.sessions[s].size(); ++i) {
      if (log.sessions.view(s).types[i] == EventType::kPurchase)
        bought.insert(log.catalog.id(log.sessions[s][i]));
    }
    if (!bought.contains("P1003")) continue;
    for (const std::string& id : bought) ++orders[id];
  }
  size_t counted = 0;
  const v1::RecommendResponse reply = Selling().Ask(request);
  for (const v1::RecommendedItem& item : reply.items()) {
    const v1::Explanation& why = item.explanation();
    const bool is_direct = why.relation() == v1::RELATION_BOUGHT_TOGETHER && why.path().size() == 1;
    EXPECT_EQ(is_direct ? why.path(0).count() : 0, orders[item.item_id()]) << item.item_id();
    counted += is_direct ? 1 : 0;
  }
  EXPECT_GT(counted, 0);
}

TEST(Strategies, ARevenueWeightAddsItsShareOfTheLogPrice) {
  for (const v1::Strategy strategy : Strategies()) {
    v1::RecommendRequest request = Asking(strategy, {"P1003"}, v1::EVENT_TYPE_VIEW, 100);
    request.add_return_attributes("price");
    const v1::RecommendResponse plain = Selling().Ask(request);
    request.set_revenue_weight(0.5);
    const v1::RecommendedItem top = Selling().Ask(request).items(0);
    const auto same =
        std::ranges::find(plain.items(), top.item_id(), &v1::RecommendedItem::item_id);
    ASSERT_NE(same, plain.items().end());
    EXPECT_NEAR(top.score() - same->score(),
                0.5 * std::log(std::stod(top.attributes().at("price"))), 1e-3);
  }
}

TEST(Strategies, AVersionSaysWhichLackData) {
  const v1::GetModelResponse selling = Selling().recommender->Describe();
  for (const v1::StrategyInfo& info : selling.strategies()) {
    EXPECT_EQ(info.fallback(), "");
    EXPECT_EQ(info.held_out().empty(), info.strategy() == v1::STRATEGY_NEXT);
  }
  EXPECT_THAT(Shop().recommender->Describe().strategies(3).fallback(),
              HasSubstr("viewed together"));
}

TEST(Strategies, BadFieldsAreNamed) {
  const auto refusal = [](const auto& change) {
    v1::RecommendRequest request = RequestFor({"a"});
    change(request, *request.add_history());
    return Decode(request).status();
  };
  EXPECT_THAT(refusal([](auto& r, auto&) { r.set_strategy(static_cast<v1::Strategy>(7)); }),
              IsBadInput("strategy is 7"));
  EXPECT_THAT(refusal([](auto& r, auto&) { r.set_revenue_weight(NAN); }),
              IsBadInput("revenue_weight"));
  EXPECT_THAT(refusal([](auto& r, auto&) { r.mutable_time()->set_seconds(-1); }),
              IsBadInput("time is out of range"));
  EXPECT_THAT(refusal([](auto&, auto& e) { e.set_type(static_cast<v1::EventType>(7)); }),
              IsBadInput("history[0].type"));
  EXPECT_THAT(refusal([](auto&, auto& e) { e.set_quantity(-1); }),
              IsBadInput("history[0].quantity"));
  EXPECT_THAT(refusal([](auto&, auto& e) { e.mutable_time()->set_seconds(1'750'000'000'000); }),
              IsBadInput("history[0].time"));
  EXPECT_THAT(refusal([](auto& r, auto&) {
                while (r.history().size() <= 10000) r.add_history();
              }),
              IsBadInput("history has 10001"));
}

}  // namespace
}  // namespace spare
