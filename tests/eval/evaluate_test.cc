#include "eval/evaluate.h"

#include <array>

#include "absl/strings/str_join.h"
#include "eval/overlap.h"
#include "eval/report.h"
#include "tests/support/trained.h"

namespace spare {
namespace {

using testing::HasSubstr;

// Knows a, b, c and d, and ranks them so. Notes what it is asked.
SystemUnderTest Alphabetical(Ids& asked) {
  SystemUnderTest system;
  system.info.set_items(4);
  system.ask = [&asked](const v1::BatchRecommendRequest& batch) {
    const Ids known = {"a", "b", "c", "d"};
    v1::BatchRecommendResponse results;
    for (const v1::RecommendRequest& request : batch.requests()) {
      v1::RecommendResponse& reply = *results.add_results()->mutable_response();
      Ids session;
      for (const v1::Event& event : request.session().events()) {
        session.push_back(event.item_id());
        if (std::ranges::count(known, event.item_id()) == 0)
          reply.add_unknown_item_ids(event.item_id());
      }
      if (request.include_session_items()) asked.push_back(absl::StrJoin(session, " "));
      for (const std::string& id : known) {
        const bool allowed =
            request.include_session_items() || std::ranges::count(session, id) == 0;
        if (allowed && reply.items().size() < request.k()) reply.add_items()->set_item_id(id);
      }
    }
    return results;
  };
  return system;
}

TEST(Evaluate, MatchesFiguresWorkedOnPaper) {
  const EventLog log = LogOf({"a b a", "b z", "a a a a a c"});
  Ids asked;
  const Evaluation result = Must(Evaluate(
      Alphabetical(asked), EvaluationSet(log.catalog, log.sessions, 0, 2), std::array{1, 2}, 1));
  EXPECT_EQ(asked, (Ids{"a", "a b", "b", "a a a a", "a a a a a"}));

  // The targets b, a, z, a and c stand at 2, 1, nowhere, 1 and 3.
  EXPECT_DOUBLE_EQ(result.overall.hit_rate.at(2).mean, 3.0 / 5);
  EXPECT_DOUBLE_EQ(result.overall.mrr.at(2).mean, 2.5 / 5);
  EXPECT_EQ(result.unknown_targets, 1);
  EXPECT_DOUBLE_EQ(result.repeated_targets.hit_rate.at(1).mean, 1);
  EXPECT_DOUBLE_EQ(result.new_targets.hit_rate.at(2).mean, 1.0 / 3);
  EXPECT_EQ(result.short_sessions.examples, 4);
  EXPECT_EQ(result.long_sessions.examples, 1);

  // Discovery replies are "b c", "a c" and "b c", for the targets b, z and c. The head is b.
  EXPECT_EQ(result.discovery.examples, 3);
  EXPECT_DOUBLE_EQ(result.discovery.mrr.at(2).mean, 1.5 / 3);
  EXPECT_DOUBLE_EQ(result.coverage.at(1), 2.0 / 4);
  EXPECT_DOUBLE_EQ(result.coverage.at(2), 3.0 / 4);
  EXPECT_DOUBLE_EQ(result.popularity_bias.at(1), 2);
  EXPECT_DOUBLE_EQ(result.popularity_bias.at(2), 1);
}

TEST(Evaluate, TestSessionsDoNotInformEachOther) {
  const EventLog test = GenerateShop({.sessions = 40, .seed = 5});
  const SystemUnderTest system = SystemOf(Shop().recommender);
  const auto reciprocal_ranks = [&](const EventLog& log) {
    const Accuracy all =
        Must(Evaluate(system, EvaluationSet(log.catalog, log.sessions, 0, SIZE_MAX), std::array{20},
                      2))
            .overall;
    return all.mrr.at(20).mean * static_cast<double>(all.examples);
  };
  double one_by_one = 0;
  for (size_t s = 0; s < test.sessions.size(); ++s) {
    one_by_one +=
        reciprocal_ranks(LogOf({absl::StrJoin(IdsOf(test.catalog, test.sessions[s]), " ")}));
  }
  EXPECT_GT(one_by_one, 10);
  EXPECT_NEAR(reciprocal_ranks(test), one_by_one, 0.01);
}

TEST(Overlap, FindsTrainingSessionsAndNotFreshOnes) {
  const EventLog training = GenerateShop({.sessions = 3000});
  const auto suspect = [&](const EventLog& test) {
    return FindOverlap(test.catalog, test.sessions, training.catalog, training.sessions)
        .IsSuspect();
  };
  EXPECT_TRUE(suspect(GenerateShop({.sessions = 100})));
  EXPECT_FALSE(suspect(GenerateShop({.sessions = 1000, .seed = 2})));
}

TEST(Report, UsersTextStaysText) {
  const std::string hostile = "<script>{{x}}\"&";
  const TrainedModel model(LogOf({hostile + " b", "b " + hostile}));
  const SystemUnderTest system = SystemOf(model.recommender);
  const EvaluationSet evaluation_set(model.log.catalog, model.log.sessions, 0, 1);
  const Findings findings = {{Must(Evaluate(system, evaluation_set, std::array{20}, 1))}};
  const std::string page =
      Must(RenderReport(system, evaluation_set, findings,
                        Must(ReadTrainingData(model.store, model.trained.version))));
  EXPECT_THAT(page, HasSubstr("&lt;script&gt;{{x}}&quot;&amp;"));
  EXPECT_THAT(page, testing::Not(HasSubstr("<script")));
  EXPECT_THAT(page, HasSubstr("class=\"bar own\""));
}

}  // namespace
}  // namespace spare
