#include "trainer/gate.h"

#include <cstdlib>

#include "tests/support/trained.h"

namespace spare {
namespace {

using testing::Contains;
using testing::HasSubstr;

constexpr int kSessionsADay = 150;
constexpr int kDaysInLog = 14;

// A shop whose range and tastes move along a line of products, six a day.
struct Export {
  int last_day = kDaysInLog;
  int one_session_in = 1;
  bool shuffled = false;
  bool has_times = true;
  std::string id_prefix = "p";
  std::string attribute = "brand";
  int copies = 1;
  int percent_kept = 100;
  int days = kDaysInLog;

  EventLog Log() const {
    EventLog log;
    std::mt19937 shuffling(1);
    for (int s = (last_day - days) * kSessionsADay; s < last_day * kSessionsADay;
         s += one_session_in) {
      std::mt19937 random(s);
      const size_t first = 6 * s / kSessionsADay;
      size_t at = 300 - random() % (1 + random() % 300);
      Ids ids(2 + random() % 6);
      for (std::string& id : ids) {
        id = absl::StrCat(id_prefix, first + (shuffled ? shuffling() % 300 : at));
        at = (random() % 5 == 0 ? random() : at + 290 + random() % 21) % 300;
      }
      for (int copy = 0; copy < copies && random() % 100 < percent_kept; ++copy) {
        const absl::Time time = absl::UnixEpoch() + absl::Hours(24) * s / kSessionsADay;
        log.Add(std::vector<std::string_view>(ids.begin(), ids.end()),
                has_times ? std::optional(time) : std::nullopt);
      }
    }
    log.catalog.AddAttribute({attribute, Ids(log.catalog.size(), "own")});
    return log;
  }
};

class Nights : public testing::Test {
 protected:
  absl::StatusOr<Trained> Train(const Export& tonight, const JobOptions& job = {},
                                const Ids& settings = {"dimensions=16"},
                                std::string_view model = "spare") const {
    const Architecture& architecture = *Must(FindArchitecture(model));
    Progress silent;
    return TrainAndPublish(tonight.Log(), architecture,
                           {Must(Settings::Parse(architecture.settings, settings)),
                            static_cast<uint32_t>(tonight.last_day)},
                           store_, silent, job);
  }

  // With a baseline, for the tests that look only at the log.
  Trained TrainQuickly(
      const EventLog& log, const JobOptions& job = {},
      const Architecture& architecture = *Must(FindArchitecture("item-knn"))) const {
    Progress silent;
    return Must(TrainAndPublish(log, architecture,
                                {Must(Settings::Parse(architecture.settings, {}))}, store_, silent,
                                job));
  }

  void ExpectRefused(const Trained& trained, const std::string& reason) const {
    EXPECT_THAT(trained.training.verdict().refusals(), Contains(HasSubstr(reason)));
    EXPECT_NE(Must(store_.Current()), trained.version);
    ASSERT_OK(Recommender::Open(store_, trained.version, Device::kCpu).status());
  }

  TemporaryFolder folder_;
  Store store_{folder_.path()};
};

TEST_F(Nights, OrdinaryNightsWithDriftAndNewProductsPass) {
  const int nights = std::getenv("FULL_SIZE") == nullptr ? 5 : 20;
  ASSERT_TRUE(Must(Train({})).is_current);
  for (int night = 1; night <= nights; ++night) {
    const Trained trained = Must(Train({.last_day = kDaysInLog + night}));
    ASSERT_TRUE(trained.is_current) << VerdictText(trained.training.verdict());
    EXPECT_THAT(trained.training.verdict().notes(),
                Contains(HasSubstr("that of the current version")));
    EXPECT_EQ(trained.validation_sessions, kSessionsADay);
  }
}

TEST_F(Nights, BadExportsAreRefusedAndKeptUnlessForced) {
  ASSERT_OK(Train({}).status());
  constexpr int kNext = kDaysInLog + 1;
  ExpectRefused(Must(Train({.last_day = kNext, .shuffled = true})),
                "lift over the popular baseline");
  ExpectRefused(Must(Train({.last_day = kNext, .one_session_in = 10})), "events, where");
  ExpectRefused(Must(Train({.last_day = kNext, .id_prefix = "sku-"})), "have the ids changed?");
  ExpectRefused(Must(Train({.last_day = kNext, .attribute = "maker"})), "'brand' has gone");
  ExpectRefused(Must(Train({.last_day = kNext}, {}, {}, "popular")),
                "below that of the current version");
  EXPECT_TRUE(Must(Train({.last_day = kNext, .id_prefix = "sku-"}, {.force = true})).is_current);
}

TEST_F(Nights, AnOldOrIncompleteExportIsRefusedAndTheNextIsNot) {
  constexpr int kNext = kDaysInLog + 1;
  ASSERT_TRUE(TrainQuickly(Export().Log()).is_current);
  ExpectRefused(TrainQuickly(Export{.last_day = 10, .days = 9}.Log()), "old, or cut off?");
  ExpectRefused(TrainQuickly(Export{.last_day = 12, .days = 12}.Log()), "old, or cut off?");
  ExpectRefused(TrainQuickly(Export{.last_day = kNext, .days = 8}.Log()), "export missing?");
  ExpectRefused(TrainQuickly(Export{.last_day = kNext, .percent_kept = 58}.Log()),
                "export missing?");
  EXPECT_TRUE(TrainQuickly(Export().Log()).is_current);
  EXPECT_TRUE(TrainQuickly(Export{.last_day = kNext}.Log()).is_current);
}

TEST_F(Nights, OneOddNightIsNotTheMeasureButAPromotedChangeIs) {
  ASSERT_TRUE(TrainQuickly(Export().Log()).is_current);
  ASSERT_TRUE(TrainQuickly(Export{.last_day = 15, .copies = 3}.Log()).is_current);
  EXPECT_TRUE(TrainQuickly(Export{.last_day = 16}.Log(), {.validation_sessions = 0}).is_current);

  ExpectRefused(TrainQuickly(Export{.last_day = 17, .days = 5}.Log()), "events, where");
  ASSERT_TRUE(TrainQuickly(Export{.last_day = 17, .days = 5}.Log(), {.force = true}).is_current);
  EXPECT_TRUE(TrainQuickly(Export{.last_day = 18, .days = 5}.Log()).is_current);
}

TEST_F(Nights, AStoredEndInTheFutureSwitchesNothingOff) {
  EventLog log = Export().Log();
  const std::vector times(2, absl::ToUnixNanos(absl::Now() + absl::Hours(24 * 365 * 70)));
  log.sessions.Add({.items = std::vector<ItemIndex>{0, 1}, .times = times});
  ASSERT_TRUE(TrainQuickly(log).is_current);
  const Trained next = TrainQuickly(Export{.last_day = kDaysInLog + 1}.Log(), {.promote = false});
  EXPECT_THAT(next.training.verdict().refusals(), testing::IsEmpty());
  EXPECT_THAT(next.training.verdict().notes(), Contains(HasSubstr("that of the current version")));
  EXPECT_NEAR(next.validation_sessions, kSessionsADay, 10);
}

TEST_F(Nights, EvenAFirstVersionMustHaveSomethingToRecommend) {
  EventLog log = Export().Log();
  ItemSet hidden;
  for (ItemIndex item = 5; item < log.catalog.size(); ++item) hidden.Add(item);
  log.catalog.SetUnavailable(hidden);
  const Trained trained = TrainQuickly(log);
  EXPECT_FALSE(trained.is_current);
  EXPECT_THAT(trained.training.verdict().refusals(), Contains(HasSubstr("almost nothing")));
}

// Learns well for validation, and then forgets all.
class Forgetful : public Learner {
 public:
  explicit Forgetful(const LearnerOptions& options)
      : learner_(Must(FindArchitecture("item-knn"))->make_learner(options)) {}

  absl::StatusOr<Artifacts> Learn(const History& history, Progress& progress) override {
    if (std::exchange(is_first_, false)) return learner_->Learn(history, progress);
    Sessions few;
    few.Add({std::vector<ItemIndex>{0, static_cast<ItemIndex>(history.items() - 1)}});
    return learner_->Learn(History(few), progress);
  }

 private:
  std::unique_ptr<Learner> learner_;
  bool is_first_ = true;
};

TEST_F(Nights, AModelThatIsSpoiledAfterValidationIsRefused) {
  ASSERT_TRUE(TrainQuickly(Export().Log()).is_current);
  Architecture architecture = *Must(FindArchitecture("item-knn"));
  architecture.make_learner = [](const LearnerOptions& options) -> std::unique_ptr<Learner> {
    return std::make_unique<Forgetful>(options);
  };
  ExpectRefused(TrainQuickly(Export{.last_day = kDaysInLog + 1}.Log(), {}, architecture),
                "As it would be served");
}

TEST_F(Nights, WithoutTimesOneComparisonIsSkippedAndTheOtherStillHolds) {
  ASSERT_OK(Train({.has_times = false}).status());
  const Trained trained = Must(Train({.shuffled = true, .has_times = false}));
  EXPECT_THAT(trained.training.verdict().notes(), Contains(HasSubstr("skipped: without times")));
  ExpectRefused(trained, "lift over the popular baseline");
}

TEST_F(Nights, WithTooLittleDataItSaysSo) {
  const Trained trained = Must(Train({.one_session_in = 50}));
  EXPECT_TRUE(trained.is_current);
  EXPECT_THAT(trained.training.verdict().notes(),
              Contains(HasSubstr("too little validation data")));
}

}  // namespace
}  // namespace spare
