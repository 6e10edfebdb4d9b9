#include "data/times.h"

#include "gtest/gtest.h"

namespace spare {
namespace {

TEST(Times, SpellingsOfOneMomentAgree) {
  for (const char* text :
       {"1600000000.25", "1600000000,25", "1600000000250", "1600000000250000",
        "1600000000250000000", "2020-09-13 12:26:40.25", "2020-09-13T12:26:40.250Z",
        "2020/09/13 12:26:40.25 UTC", "2020.9.13 12:26:40,25", "2020-09-13T14:26:40.25+02:00",
        "2020-09-13 07:26:40.25 -0500"}) {
    EXPECT_EQ(ParseEventTime(text, ""), 1'600'000'000'250'000'000) << text;
  }
}

TEST(Times, NanosecondsAreKept) {
  EXPECT_EQ(ParseEventTime("1600000000.000000001", ""), 1'600'000'000'000'000'001);
}

TEST(Times, AmbiguousAndImpossibleTimesAreRefused) {
  for (const char* text : {"", "NA", "01/02/2020", "20-01-02", "2020-02-30", "2020-01-01 25:00",
                           "1.6e9", "9999-12-31", "99999999999999999999", "2020-01-01 10:00 CET"}) {
    EXPECT_EQ(ParseEventTime(text, ""), std::nullopt) << text;
  }
}

}  // namespace
}  // namespace spare
