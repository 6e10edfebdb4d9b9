#include "recommend/recommender.h"

#include <set>

#include "absl/strings/str_join.h"
#include "graph/item_graph.h"
#include "recommend/self_test.h"
#include "tests/support/trained.h"

namespace spare {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAreArray;

TEST(Recommender, IdsComeBackByteForByte) {
  const Ids ids = {"007", "7", "1e5", "NA", "Äpfel", "9223372036854775809"};
  const TrainedModel model(LogOf({absl::StrJoin(ids, " "), "7 007"}));
  const v1::RecommendResponse reply = model.Ask(RequestFor({"7"}, 20, true));
  EXPECT_THAT(IdsOf(reply), UnorderedElementsAreArray(ids));
  EXPECT_THAT(model.Ask(RequestFor({"07", "7", "na"})).unknown_item_ids(), ElementsAre("07", "na"));
}

TEST(Recommender, UnknownIdsAreSkippedAndReportedOnce) {
  Ids session = Shop().SessionIds(0);
  const v1::RecommendResponse expected = Shop().Ask(RequestFor(session));
  session.insert(session.begin() + 1, {"new", "", "new"});
  const v1::RecommendResponse reply = Shop().Ask(RequestFor(session));
  EXPECT_THAT(reply.unknown_item_ids(), ElementsAre("new", ""));
  ExpectSameItems(reply, expected);
}

TEST(Recommender, ABadOrUnknownNeighbourChangesNoOtherReply) {
  v1::BatchRecommendRequest batch;
  *batch.add_requests() = RequestFor({"unknown"});
  *batch.add_requests() = RequestFor(Shop().SessionIds(1), -1);
  *batch.add_requests() = RequestFor(Shop().SessionIds(1));
  const v1::BatchRecommendResponse results = Must(Shop().recommender->BatchRecommend(batch));
  EXPECT_EQ(results.results(0).response().items(0).source(), v1::SOURCE_POPULAR);
  EXPECT_THAT(StatusOf(results.results(1)), IsBadInput("k is -1"));
  ExpectSameItems(results.results(2).response(), Shop().Ask(batch.requests(2)));
}

TEST(Recommender, ASessionGetsTheSameItemsAloneAndBesideLongerOnes) {
  v1::BatchRecommendRequest batch;
  Ids growing;
  for (int s = 0; s < 50; ++s) {
    const Ids session = Shop().SessionIds(s);
    growing.insert(growing.end(), session.begin(), session.end());
    *batch.add_requests() = RequestFor(session, 10, s % 2 == 0);
    *batch.add_requests() = RequestFor(growing, 1 + 5 * s);
  }
  const v1::BatchRecommendResponse results = Must(Shop().recommender->BatchRecommend(batch));
  for (int i = 0; i < batch.requests().size(); ++i) {
    ExpectSameItems(results.results(i).response(), Shop().Ask(batch.requests(i)));
  }
}

TEST(Recommender, AnEmptySessionGetsWhatIsPopularNow) {
  Ids sessions(60, "old older");
  sessions.insert(sessions.end(), {"new newer", "new other", "new newer"});
  sessions.insert(sessions.end(), 10, "newer new");
  const TrainedModel model(LogOf(sessions));
  const v1::RecommendResponse reply = model.Ask(RequestFor({}, 2));
  EXPECT_THAT(IdsOf(reply), ElementsAre("new", "newer"));
  EXPECT_EQ(reply.items(0).source(), v1::SOURCE_POPULAR);
}

TEST(Recommender, UnavailableItemsAreUnderstoodButNeverRecommended) {
  EventLog log = GenerateShop({.sessions = 300});
  ItemSet hidden;
  for (ItemIndex item = 0; item < log.catalog.size(); item += 2) hidden.Add(item);
  log.catalog.SetUnavailable(hidden);
  const Ids gone = IdsOf(log.catalog, hidden.items());
  for (const char* name : {"spare", "recent", "session-knn"}) {
    const TrainedModel model(log, {.model = name});
    for (const Ids& session : {Ids{}, Ids{gone[0], gone[1]}}) {
      const v1::RecommendResponse reply = model.Ask(RequestFor(session, 1000, true));
      EXPECT_TRUE(reply.unknown_item_ids().empty());
      EXPECT_EQ(reply.items().size(), log.catalog.size() - gone.size());
      for (const std::string& id : IdsOf(reply)) ASSERT_EQ(std::ranges::count(gone, id), 0);
    }
  }
}

TEST(Recommender, ARequestsRepeatsAreCollapsedIfTheLogsWere) {
  EventLog log = GenerateShop({.sessions = 300});
  log.repeats_collapsed = true;
  const TrainedModel model(log);
  const Ids ids = model.SessionIds(0);
  ExpectSameItems(model.Ask(RequestFor({ids[0], ids[1], ids[1], ids[1]})),
                  model.Ask(RequestFor({ids[0], ids[1]})));
}

TEST(Recommender, ReturnsTheAttributesAskedFor) {
  v1::RecommendRequest request = RequestFor(Shop().SessionIds(0), 0);
  request.add_return_attributes("brand");
  const v1::RecommendResponse reply = Shop().Ask(request);
  ASSERT_EQ(reply.items().size(), 20);
  const Catalog& catalog = Shop().log.catalog;
  for (const v1::RecommendedItem& item : reply.items()) {
    const std::string& brand =
        catalog.FindAttribute("brand")->values[catalog.Find(item.item_id()).value_or(-1)];
    EXPECT_THAT(item.attributes(), ElementsAre(testing::Pair("brand", brand)));
  }
  request.add_return_attributes("colour");
  EXPECT_THAT(SystemOf(Shop().recommender).AskOne(request),
              IsBadInput("'colour', but the items have name, category, brand, price"));
}

TEST(Recommender, RequestsAtALimitAreAnsweredAndThosePastItRefused) {
  const SystemUnderTest system = SystemOf(Shop().recommender);
  ASSERT_OK(system.AskOne(RequestFor(Ids(10000, "P1001"), 1000)));
  ASSERT_OK(system.AskOne(RequestFor({std::string(1024, 'x')})));
  EXPECT_THAT(system.AskOne(RequestFor({}, 1001)), IsBadInput("k is 1001"));
  EXPECT_THAT(system.AskOne(RequestFor(Ids(10001, "P1001"))),
              IsBadInput("session.events has 10001"));
  EXPECT_THAT(system.AskOne(RequestFor({"a", std::string(1025, 'x')})),
              IsBadInput("session.events[1].item_id"));
}

TEST(Recommender, TheSelfTestTellsAnotherModelFromItsOwn) {
  const TrainedModel other(Shop().log, {.seed = 2});
  const store::v1::SelfTest test = Shop().Stored().self_test;
  ASSERT_OK(RunSelfTest(test, *Shop().recommender));
  EXPECT_THAT(RunSelfTest(test, *other.recommender),
              FailsWith(absl::StatusCode::kDataLoss, "self-test"));
}

// What must hold for every kind of model.
class EveryModel : public testing::TestWithParam<TestTraining> {
 protected:
  static const TrainedModel& Model() {
    static std::map<std::string, TrainedModel> models;
    const std::string key = GetParam().model + absl::StrJoin(GetParam().settings, " ");
    return models.try_emplace(key, Shop().log, GetParam()).first->second;
  }
};

TEST_P(EveryModel, RepliesAreFullDistinctOrderedAndLeaveOutTheSession) {
  std::mt19937 random(1);
  const Catalog& catalog = Model().log.catalog;
  for (int round = 0; round < 60; ++round) {
    Ids session(1 + random() % (round % 3 == 0 ? 400 : 6));
    for (std::string& id : session)
      id = catalog.id(static_cast<ItemIndex>(random() % catalog.size()));
    const bool include = round % 2 == 0;
    const int k = 1 + static_cast<int>(random() % 1000);
    const v1::RecommendResponse reply = Model().Ask(RequestFor(session, k, include));

    std::set<std::string> taken;
    if (!include) taken.insert(session.begin(), session.end());
    ASSERT_EQ(reply.items().size(), std::min<size_t>(k, catalog.size() - taken.size()));
    for (const std::string& id : IdsOf(reply)) ASSERT_TRUE(taken.insert(id).second) << id;
    EXPECT_TRUE(std::ranges::is_sorted(reply.items(), std::greater(), &v1::RecommendedItem::score));
  }
}

TEST_P(EveryModel, AShorterListIsTheStartOfALongerOne) {
  for (size_t s = 0; s < 20; ++s) {
    const Ids longest = IdsOf(Model().Ask(RequestFor(Model().SessionIds(s), 400, s % 2 == 0)));
    for (const int k : {1, 7, 20, 100, 150}) {
      EXPECT_EQ(IdsOf(Model().Ask(RequestFor(Model().SessionIds(s), k, s % 2 == 0))),
                Ids(longest.begin(), longest.begin() + k));
    }
  }
}

// Follows the explanation's steps along the stored graph's direct links.
void ExpectPathInGraph(const v1::RecommendedItem& item, const Catalog& catalog,
                       const ItemGraph& graph) {
  ItemIndex at = catalog.Find(item.explanation().session_item_id()).value_or(-1);
  for (const v1::PathStep& step : item.explanation().path()) {
    const auto links = graph.links()[at];
    at = catalog.Find(step.item_id()).value_or(-1);
    const auto link = std::ranges::find(links, at, &Link::item);
    ASSERT_TRUE(link != links.end());
    EXPECT_EQ(link->together, step.count());
  }
  EXPECT_EQ(catalog.id(at), item.item_id());
}

TEST_P(EveryModel, ExplanationsAreTrueAndChangeNothing) {
  const ItemGraph graph = Model().Stored().artifacts.graph.value_or(ItemGraph());
  std::set<v1::Reason> reasons;
  for (size_t s = 0; s < 30; ++s) {
    const Ids session = Model().SessionIds(s);
    v1::RecommendRequest request = RequestFor(session, 300, true);
    const v1::RecommendResponse plain = Model().Ask(request);
    request.set_explain(true);
    const v1::RecommendResponse explained = Model().Ask(request);
    ASSERT_EQ(IdsOf(explained), IdsOf(plain));
    ExpectSameItems(explained, plain);

    for (const v1::RecommendedItem& item : explained.items()) {
      const v1::Reason reason = item.explanation().reason();
      reasons.insert(reason);
      ASSERT_EQ(reason == v1::REASON_POPULAR, item.source() == v1::SOURCE_POPULAR);
      if (reason == v1::REASON_POPULAR) continue;
      ASSERT_THAT(session, testing::Contains(item.explanation().session_item_id()));
      EXPECT_EQ(reason == v1::REASON_VIEWED_BEFORE,
                std::ranges::count(session, item.item_id()) > 0);
      if (reason == v1::REASON_GRAPH_PATH) ExpectPathInGraph(item, Model().log.catalog, graph);
    }
  }
  if (GetParam().model == "spare") {
    EXPECT_THAT(reasons, ElementsAre(v1::REASON_VIEWED_BEFORE, v1::REASON_GRAPH_PATH,
                                     v1::REASON_SIMILAR_TASTE));
  }
}

std::vector<TestTraining> AllTrainings() {
  std::vector<TestTraining> trainings = {{.settings = {"second_stage=0", "epochs=1"}},
                                         {"spare-paper", {"second_stage=1", "epochs=0.5"}}};
  for (const Architecture& architecture : Architectures()) {
    const bool is_slow = std::ranges::count(architecture.settings, "epochs", &Setting::name) > 0 &&
                         architecture.name != "spare";
    trainings.push_back({std::string(architecture.name), is_slow ? Ids{"epochs=0.5"} : Ids{}});
  }
  return trainings;
}

INSTANTIATE_TEST_SUITE_P(Models, EveryModel, testing::ValuesIn(AllTrainings()));

}  // namespace
}  // namespace spare
