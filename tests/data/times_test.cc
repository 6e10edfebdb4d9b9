#include "data/formats/times.h"

#include <algorithm>
#include <random>

#include "gtest/gtest.h"

namespace spare {
namespace {

TimeReadings Certain(int64_t time) { return {time, time, time}; }

TEST(Times, SpellingsOfOneMomentAgree) {
  for (const char* text :
       {"1600000000.25", "1600000000,25", "1600000000250", "1600000000250000",
        "1600000000250000000", "2020-09-13 12:26:40.25", "2020-09-13T12:26:40.250Z",
        "2020/09/13 12:26:40.25 UTC", "2020.9.13 12:26:40,25", "2020-09-13T14:26:40.25+02:00",
        "2020-09-13 07:26:40.25 -0500", "2020-09-13\u00a012:26:40.25\u00a0UTC",
        "20200913T122640.25Z", "20200913122640.25", "Sun, 13 Sep 2020 12:26:40.25 GMT",
        "September 13, 2020 12:26:40.25 PM", "13-Sep-20 12:26:40.25",
        "13/Sep/2020:13:26:40.25 +01"}) {
    EXPECT_EQ(ParseEventTime(text, ""), Certain(1'600'000'000'250'000'000)) << text;
  }
}

TEST(Times, NanosecondsAreKept) {
  EXPECT_EQ(ParseEventTime("1600000000.000000001", ""), Certain(1'600'000'000'000'000'001));
}

TEST(Times, ImpossibleTimesHaveNoReading) {
  for (const char* text : {"", "NA", "31/31/2020", "2020-02-30", "2020-01-01 25:00",
                           "2020-01-01 13:00 PM", "1.6e9", "9999-12-31", "99999999999999999999",
                           "2020-01-01 10:00 CET", "10:00:00", "1,600,000,000"}) {
    EXPECT_EQ(ParseEventTime(text, ""), TimeReadings()) << text;
  }
}

TEST(Times, RandomMomentsSurviveBeingWrittenByAnotherLibrary) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 2000; ++round) {
    const absl::Time time =
        absl::FromUnixSeconds(static_cast<int64_t>(random() % 3'000'000'000) + 86400);
    const absl::TimeZone zone = absl::FixedTimeZone(900 * (static_cast<int>(random() % 100) - 48));
    const auto read = [&](const char* format) {
      return ParseEventTime(absl::FormatTime(format, time, zone), "");
    };
    const int64_t expected = absl::ToUnixNanos(time);
    ASSERT_EQ(read(absl::RFC3339_sec), Certain(expected));
    ASSERT_EQ(read(absl::RFC1123_full), Certain(expected));
    ASSERT_EQ(read("%d.%m.%Y %H:%M:%S%z")[0], expected);
    ASSERT_EQ(read("%m/%d/%y %I:%M:%S %p %Ez")[1], expected);
    ASSERT_EQ(read("%y-%m-%d %H:%M:%S%Ez")[2], expected);
  }
}

TEST(Times, SpansNeedAUnit) {
  EXPECT_EQ(ParseSpan("1.5h"), absl::Minutes(90));
  EXPECT_EQ(ParseSpan("90d"), absl::Hours(2160));
  for (const char* text : {"", "30", "m", "-1d", "nanh", "1y"})
    EXPECT_EQ(ParseSpan(text), std::nullopt) << text;
}

}  // namespace
}  // namespace spare
