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

  EventLog Log() const {
    EventLog log;
    std::mt19937 shuffling(1);
    for (int s = (last_day - kDaysInLog) * kSessionsADay; s < last_day * kSessionsADay;
         s += one_session_in) {
      std::mt19937 random(s);
      const size_t first = 6 * s / kSessionsADay;
      size_t at = 300 - random() % (1 + random() % 300);
      Ids ids(2 + random() % 6);
      for (std::string& id : ids) {
        id = absl::StrCat(id_prefix, first + (shuffled ? shuffling() % 300 : at));
        at = (random() % 5 == 0 ? random() : at + 290 + random() % 21) % 300;
      }
      log.Add(std::vector<std::string_view>(ids.begin(), ids.end()));
      if (has_times)
        log.end_times.push_back(absl::UnixEpoch() + absl::Hours(24) * s / kSessionsADay);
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
    EXPECT_EQ(trained.checked_sessions, kSessionsADay);
  }
}

TEST_F(Nights, BadExportsAreRefusedAndKeptUnlessForced) {
  ASSERT_OK(Train({}).status());
  constexpr int kNext = kDaysInLog + 1;
  ExpectRefused(Must(Train({.last_day = kNext, .shuffled = true})),
                "lead over the popular baseline");
  ExpectRefused(Must(Train({.last_day = kNext, .one_session_in = 10})), "events, where");
  ExpectRefused(Must(Train({.last_day = kNext, .id_prefix = "sku-"})), "have the ids changed?");
  ExpectRefused(Must(Train({.last_day = kNext, .attribute = "maker"})), "'brand' has gone");
  ExpectRefused(Must(Train({.last_day = kNext}, {}, {}, "popular")),
                "below that of the current version");
  EXPECT_TRUE(Must(Train({.last_day = kNext, .id_prefix = "sku-"}, {.force = true})).is_current);
}

TEST_F(Nights, WithoutTimesOneComparisonIsSkippedAndTheOtherStillHolds) {
  ASSERT_OK(Train({.has_times = false}).status());
  const Trained trained = Must(Train({.shuffled = true, .has_times = false}));
  EXPECT_THAT(trained.training.verdict().notes(), Contains(HasSubstr("skipped: without times")));
  ExpectRefused(trained, "lead over the popular baseline");
}

TEST_F(Nights, WithTooLittleDataItSaysSo) {
  const Trained trained = Must(Train({.one_session_in = 50}));
  EXPECT_TRUE(trained.is_current);
  EXPECT_THAT(trained.training.verdict().notes(), Contains(HasSubstr("too little data")));
}

}  // namespace
}  // namespace spare
