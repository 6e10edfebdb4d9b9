#include "trainer/job.h"

#include "absl/strings/str_join.h"
#include "tests/support/trained.h"

namespace spare {
namespace {

// 6,000 items on shelves of 300. A shopper stays on one.
EventLog ShelvedLog(uint32_t seed = 1) {
  std::mt19937 random(seed);
  Ids sessions(8000);
  for (std::string& session : sessions) {
    const size_t shelf = random() % 20;
    for (int i = 0; i < 4; ++i)
      absl::StrAppend(&session, i == 0 ? "" : " ", shelf * 300 + random() % 300);
  }
  return LogOf(sessions);
}

Components Stored(const TrainedModel& model) {
  return Must(model.store.Read(model.trained.version)).components;
}

TEST(Job, TheSameSeedAndThreadsGiveTheSameModel) {
  const EventLog log = GenerateShop({.sessions = 1200});  // Enough for two steps at once.
  const Components first = Stored(TrainedModel(log, {.threads = 2}));
  const Components again = Stored(TrainedModel(log, {.threads = 2}));
  const Components other = Stored(TrainedModel(log, {.seed = 2, .threads = 2}));
  for (const auto& [component, tensor] : {std::pair{"retriever", "item_vectors"},
                                          {"retriever", "weights"},
                                          {"ranker", "weights"},
                                          {"self_test", "cases"}}) {
    const auto bytes = [&](const Components& all) {
      return all.at(component).tensors.at(tensor).bytes();
    };
    EXPECT_TRUE(bytes(first) == bytes(again)) << component << " " << tensor;
    EXPECT_FALSE(bytes(first) == bytes(other)) << component << " " << tensor;
  }
}

TEST(Job, TheDefaultBeatsEveryBaselineOnTheGeneratedShop) {
  const std::vector<Evaluation>& validation = Shop().trained.validation;
  ASSERT_EQ(validation.size(), 5);
  for (const Evaluation& baseline : std::span(validation).subspan(1)) {
    EXPECT_GT(validation[0].overall.mrr.at(20).mean, baseline.overall.mrr.at(20).mean)
        << baseline.model;
    EXPECT_GT(validation[0].discovery.hit_rate.at(20).mean, baseline.discovery.hit_rate.at(20).mean)
        << baseline.model;
  }
}

TEST(Job, WithAFewDozenSessionsItIsNoWorseThanTheBaselines) {
  const EventLog whole = GenerateShop({.sessions = 1048});
  Ids oldest;
  for (size_t s = 0; s < 48; ++s)
    oldest.push_back(absl::StrJoin(IdsOf(whole.catalog, whole.sessions[s]), " "));
  const EvaluationSet evaluation_set(whole.catalog, whole.sessions, oldest.size(), SIZE_MAX);
  const auto evaluate = [&](std::string_view name) {
    const TrainedModel model(LogOf(oldest), {.model = std::string(name)});
    return Must(Evaluate(SystemOf(model.recommender), evaluation_set, std::vector{20}, 2));
  };
  const Evaluation own = evaluate("spare");
  for (const char* name : {"popular", "recent", "item-knn", "session-knn"}) {
    const Evaluation baseline = evaluate(name);
    for (const auto part : {&Evaluation::overall, &Evaluation::discovery}) {
      EXPECT_GE((own.*part).hit_rate.at(20).high, (baseline.*part).hit_rate.at(20).mean) << name;
      EXPECT_GE((own.*part).mrr.at(20).high, (baseline.*part).mrr.at(20).mean) << name;
    }
  }
}

// The newest sessions hold a pair that occurs nowhere else.
TEST(Job, ValidationHasNotSeenItsSessionsButThePublishedModelHas) {
  std::mt19937 random(1);
  EventLog log = RandomLog(180, 60, random);
  for (int i = 0; i < 20; ++i) log.Add(std::vector<std::string_view>{"kettle", "tea"});
  const TrainedModel model(log);
  for (const Evaluation& evaluation : model.trained.validation) {
    EXPECT_EQ(evaluation.unknown_targets, 20);
    EXPECT_EQ(evaluation.overall.hit_rate.at(20).mean, 0);
  }
  EXPECT_EQ(IdsOf(model.Ask(RequestFor({"kettle"}, 1))), Ids{"tea"});
}

TEST(Job, TheSmallestLogsTrain) {
  EXPECT_EQ(IdsOf(TrainedModel(LogOf({"a b"})).Ask(RequestFor({"a"}))), Ids{"b"});
  EXPECT_EQ(IdsOf(TrainedModel(LogOf(Ids(30, "a a"))).Ask(RequestFor({"a"}, 5, true))), Ids{"a"});
  Ids disjoint;
  for (int i = 0; i < 30; ++i) disjoint.push_back(absl::StrCat("a", i, " b", i));
  EXPECT_EQ(IdsOf(TrainedModel(LogOf(disjoint)).Ask(RequestFor({"a7"}, 1))), Ids{"b7"});
}

TEST(Job, NeighbourListsGiveNewSessionsTheRecordedRecallAndCanBeLeftOut) {
  const TrainedModel model(ShelvedLog(), {.settings = {"epochs=1", "ranker_examples=2000"},
                                          .job = {.index_from = 1000, .index_recall = 0.9}});
  const EventLog later = ShelvedLog(2);
  const store::v1::Index& index = model.trained.training.index();
  ASSERT_TRUE(model.trained.training.has_index());
  EXPECT_EQ(model.recommender->Describe().index_recall(), index.recall());
  const SystemUnderTest exact =
      SystemOf(Must(Recommender::Open(model.store, model.trained.version, Device::kCpu, true)));
  EXPECT_FALSE(exact.info.has_index_recall());
  double kept = 0;
  bool differs = false;
  for (size_t s = 0; s < 500; ++s) {
    v1::RecommendRequest request =
        RequestFor(IdsOf(later.catalog, later.sessions[s].first(1 + s % 3)));
    const Ids found = IdsOf(model.Ask(request));
    for (const std::string& id : IdsOf(Must(exact.AskOne(request))))
      kept += static_cast<double>(std::ranges::count(found, id));
    // The best items for a session that spans shelves lie in no single list.
    request = RequestFor(
        {later.catalog.id(later.sessions[s][0]), later.catalog.id(later.sessions[s + 1][0])}, 100);
    differs |= IdsOf(model.Ask(request)) != IdsOf(Must(exact.AskOne(request)));
  }
  EXPECT_TRUE(differs);
  EXPECT_GT(index.recall(), 0.88);
  EXPECT_NEAR(kept / (500 * 20), index.recall(), 0.02);
}

TEST(Job, NeighbourListsThatMissTheRecallAreNotKept) {
  const TrainedModel model(
      Shop().log, {.settings = {"epochs=0.01", "second_stage=0"},
                   .job = {.validation_sessions = 0, .index_from = 1, .index_recall = 1.01}});
  EXPECT_FALSE(model.trained.training.has_index());
  EXPECT_FALSE(Stored(model).contains("neighbour_lists"));
}

// Without a GPU, its code runs on the CPU.
TEST(Job, AModelTrainedWithTheGpusCodeIsAsGoodAndServesTheSameOnTheCpu) {
  const TrainedModel model(Shop().log,
                           {.device = ChooseDevice("cuda").value_or(Device::kCudaOnCpu)});
  EXPECT_NEAR(model.trained.validation[0].overall.hit_rate.at(20).mean,
              Shop().trained.validation[0].overall.hit_rate.at(20).mean, 0.03);
  const SystemUnderTest on_cpu =
      SystemOf(Must(Recommender::Open(model.store, model.trained.version, Device::kCpu)));
  for (size_t s = 0; s < 50; ++s) {
    const v1::RecommendRequest request = RequestFor(model.SessionIds(s));
    ExpectSameItems(Must(on_cpu.AskOne(request)), model.Ask(request));
  }
}

}  // namespace
}  // namespace spare
