#include <algorithm>
#include <numeric>

#include "absl/time/clock.h"
#include "tests/data/reading.h"

namespace spare {
namespace {

using testing::ElementsAre;

constexpr int64_t kDay = 86400;
constexpr int64_t kStart = 1'600'000'000;
constexpr int kItems = 3000;

constexpr char kFuture[] = "a time in the future";
constexpr char kStray[] = "a time far from the rest of the log";
constexpr char kBot[] = "a bot's session, longer than any shopper's";
constexpr char kCrawler[] = "a crawler's session, of unrelated items";

// A log of twenty days, in which shoppers stay on a shelf of ten items.
class Cleaning : public Reading {
 protected:
  Cleaning() { AddDays(kStart, 20); }

  void Add(const std::vector<int>& items, int64_t time, int64_t pause = 10,
           std::string_view last_type = "view") {
    ++sessions_;
    for (size_t i = 0; i < items.size(); ++i) {
      absl::StrAppend(&text_, sessions_, ",", items[i], ",", time + pause * static_cast<int64_t>(i),
                      ",", i + 1 == items.size() ? last_type : "view", "\n");
    }
  }

  void AddDays(int64_t start, int days) {
    for (int s = 0; s < 200 * days; ++s) Add(Browsing(4), start + s * kDay / 200);
  }

  // It moves to the next shelf every eight events.
  std::vector<int> Browsing(size_t events) {
    const size_t first = random_() % (kItems / 10);
    std::vector<int> items(events);
    for (size_t i = 0; i < events; ++i)
      items[i] = static_cast<int>(((first + i / 8) * 10 + random_() % 10) % kItems);
    return items;
  }

  std::vector<int> Walk(size_t events) {
    std::vector<int> items(events);
    for (int& item : items) item = static_cast<int>(random_() % kItems);
    return items;
  }

  // The rows that reading drops, by reason.
  using Counts = std::map<std::string_view, size_t>;
  Counts Dropped() {
    EXPECT_TRUE(Read(text_).ok());
    Counts counts;
    for (const auto& [reason, dropped] : log_.account.dropped) counts[reason] = dropped.rows;
    return counts;
  }

  std::mt19937 random_{1};
  std::string text_ = "session,item,time,event\n";
  int sessions_ = 0;
};

TEST_F(Reading, RowsThatAreTheSameInEveryColumnCountOnce) {
  const std::string rows = "s,a,1709287201,x\ns,a,1709287201,y\ns,b,1709287220,x\n";
  const std::string header = "session,item,time,page\n";
  EXPECT_THAT(Must(Read(header + rows + rows)), ElementsAre(Ids{"a", "a", "b"}));
  EXPECT_THAT(Must(ReadFiles(
                  {folder_.Write("1.csv", header + rows),
                   folder_.Write("2.jsonl",
                                 R"({"page":"x","time":1709287220,"item":"b","session":"s"})")})),
              ElementsAre(Ids{"a", "a", "b"}));
  options_.keep_duplicates = true;
  EXPECT_EQ(Must(Read(header + rows + rows)).front().size(), 6);
}

TEST_F(Reading, RepeatsAreKeptWhereTimesCannotTellThemApart) {
  const std::string header = kHeader;
  for (const char* days : {"s,a,2024-03-01\ns,a,2024-03-01\ns,b,2024-03-02\n",
                           "s,a,2024-03-01 00:00+01:00\ns,a,2024-03-01 00:00+01:00\n"
                           "s,b,2024-04-01 00:00+02:00\n"})
    EXPECT_THAT(Must(Read(header + days)), ElementsAre(Ids{"a", "a", "b"}));
  EXPECT_THAT(Must(Read("a a\na a\n", "log.sessions")), ElementsAre(Ids{"a", "a"}, Ids{"a", "a"}));
}

TEST_F(Reading, EmptyFilesAmongOthersAreCountedAndPassedOver) {
  folder_.Write("log/part-0.csv", "");
  folder_.Write("log/part-1.csv", "\xef\xbb\xbf\r\n");
  EXPECT_THAT(ReadFiles({folder_.path() / "log"}), IsBadInput("the file is empty"));
  folder_.Write("log/part-2.csv", "session,item,time\ns,a,1\ns,b,2\n");
  EXPECT_THAT(Must(ReadFiles({folder_.path() / "log"})), ElementsAre(Ids{"a", "b"}));
  EXPECT_EQ(log_.account.empty_files, 2);
}

TEST_F(Cleaning, WrongClocksAreDroppedAndDiscontinueNothing) {
  Add(Browsing(2), absl::ToUnixSeconds(absl::Now()) + 3 * kDay);
  Add(Browsing(61), kStart + 385 * kDay);
  Add(Browsing(7), kStart + 26 * kDay);
  Add(Browsing(900), 0);
  Add(Browsing(5), kStart - 800 * kDay);
  EXPECT_EQ(Dropped(), (Counts{{kFuture, 2}, {kStray, 61 + 7 + 905}}));
  EXPECT_EQ(log_.catalog.unavailable().count(), 0);
  EXPECT_LT(log_.sessions.end_time(log_.sessions.size() - 1),
            absl::FromUnixSeconds(kStart + 20 * kDay));
  options_.keep_wrong_clocks = true;
  EXPECT_EQ(Dropped(), Counts());
}

TEST_F(Cleaning, ASlowStartAReopeningAndALocalTimeAreNoWrongClocks) {
  Add(Browsing(3), kStart - 100 * kDay);
  AddDays(kStart + 200 * kDay, 1);
  EXPECT_EQ(Dropped(), Counts());

  text_ = "session,item,time,event\n";
  AddDays(absl::ToUnixSeconds(absl::Now()) - 5 * kDay + int64_t{13} * 3600, 5);
  EXPECT_EQ(Dropped(), Counts());
}

TEST_F(Cleaning, BotsAndCrawlersAreDropped) {
  Add(Browsing(100'000), kStart, 1);
  Add(std::vector<int>(1500, 7), kStart + kDay, 1);
  Add(Walk(400), kStart, 3600);
  EXPECT_EQ(Dropped(), (Counts{{kBot, 101'500}, {kCrawler, 400}}));
  options_.keep_bots = true;
  EXPECT_EQ(Dropped(), Counts());
}

TEST_F(Cleaning, ShortWalksAreDroppedOnlyInNumbers) {
  Add(Walk(30), kStart);
  EXPECT_EQ(Dropped(), Counts());
  for (int walk = 1; walk < 100; ++walk) Add(Walk(30), kStart + 1000 * walk);
  for (int shopper = 0; shopper < 20; ++shopper) Add(Browsing(40), kStart + 1000 * shopper);
  const size_t dropped = Dropped()[kCrawler];
  EXPECT_TRUE(dropped > 2700 && dropped % 30 == 0) << dropped;
  size_t shoppers = 0;
  for (size_t s = 0; s < log_.sessions.size(); ++s)
    shoppers += log_.sessions[s].size() == 40 ? 1 : 0;
  EXPECT_EQ(shoppers, 20);
}

TEST_F(Cleaning, FastShoppersLoyalOnesAndOrdersAreKept) {
  Add(Browsing(999), kStart, 1);
  Add(Browsing(300), kStart, 5);
  std::vector<int> wholesale(1200);
  std::iota(wholesale.begin(), wholesale.end(), 0);
  std::ranges::shuffle(wholesale, random_);
  Add(wholesale, kStart + 1, 0);
  Add(Walk(1200), kStart, 2, "purchase");
  for (int visit = 0; visit < 15; ++visit, --sessions_) Add(Browsing(100), kStart + visit * kDay);
  EXPECT_EQ(Dropped(), Counts());
}

TEST_F(Cleaning, ASessionsFileLosesItsCrawlersToo) {
  std::string lines;
  for (int s = 0; s < 4002; ++s) {
    for (const int item : s == 7 ? Walk(500) : Browsing(s == 8 ? 500 : 4))
      absl::StrAppend(&lines, item, " ");
    lines += "\n";
  }
  EXPECT_EQ(Must(Read(lines, "log.sessions")).size(), 4001);
  EXPECT_THAT(log_.account.dropped.at(kCrawler).examples, ElementsAre("500 events in session 8"));
}

}  // namespace
}  // namespace spare
