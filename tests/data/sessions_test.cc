#include <algorithm>

#include "absl/strings/str_join.h"
#include "tests/data/reading.h"

namespace spare {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

TEST_F(Reading, TiesFallToTheOrderColumnAndThenToTheFile) {
  EXPECT_THAT(
      Must(Read("session,item,time,position\ns,e,2,0\ns,c,1,10\ns,d,1,10\ns,b,1,9\ns,a,0,99\n")),
      ElementsAre(Ids{"a", "b", "c", "d", "e"}));
  EXPECT_EQ(log_.account.ties_by_order_column, 1);
  EXPECT_EQ(log_.account.ties_by_file, 1);
}

TEST_F(Reading, SessionsCarryTheirTypesTimesAndUsers) {
  ASSERT_OK(
      Read("session,user_id,item,time,event\n"
           "s,ann,b,20,add_to_cart\ns,ann,a,10,view\ns,ann,b,30,purchase\n"
           "t,bob,a,40,view\nt,bob,c,50,wishlist\n"
           "u,ann,c,60,view\nu,ann,a,70,view\n"
           "v,,a,80,view\nv,,b,90,view\n"));
  const Sessions& sessions = log_.sessions;
  ASSERT_EQ(sessions.size(), 4);
  using enum EventType;
  constexpr int64_t kSecond = 1'000'000'000;
  EXPECT_THAT(sessions.view(0).types, ElementsAre(kView, kAddToCart, kPurchase));
  EXPECT_THAT(sessions.view(1).types, ElementsAre(kView, kWishlist));
  EXPECT_THAT(sessions.view(0).times, ElementsAre(10 * kSecond, 20 * kSecond, 30 * kSecond));
  EXPECT_EQ(sessions.view(0).user, sessions.view(2).user);
  EXPECT_NE(sessions.view(0).user, sessions.view(1).user);
  EXPECT_EQ(sessions.view(3).user, 0);

  log_.KeepNewest(3);
  EXPECT_THAT(History(log_.sessions).view(0).types, ElementsAre(kView, kWishlist));
  EXPECT_THAT(History(log_.sessions).view(0).times, ElementsAre(40 * kSecond, 50 * kSecond));
}

TEST_F(Reading, BasketsGetAnOrderThatTheFileCannotAffect) {
  options_.keep_duplicates = true;
  Ids rows;
  for (int basket = 0; basket < 50; ++basket) {
    for (int line = 0; line < 20; ++line)
      rows.push_back(absl::StrCat(basket, ",", line / 2, ",", basket));
  }
  const std::vector<Ids> sorted = Must(Read(kHeader + absl::StrJoin(rows, "\n")));
  EXPECT_THAT(log_.account.notes, Contains(HasSubstr("baskets")));
  std::ranges::shuffle(rows, std::mt19937(1));
  EXPECT_EQ(Must(Read(kHeader + absl::StrJoin(rows, "\n"))), sorted);

  // By chance, 1 of a basket's 19 pairs of neighbours is the same item twice, and about 9 ascend.
  int same = 0;
  int ascending = 0;
  for (const Ids& basket : sorted) {
    for (size_t i = 1; i < basket.size(); ++i) {
      same += basket[i] == basket[i - 1] ? 1 : 0;
      ascending += basket[i] > basket[i - 1] ? 1 : 0;
    }
  }
  EXPECT_NEAR(same, 50, 25);
  EXPECT_NEAR(ascending, 450, 50);
}

TEST_F(Reading, AUserColumnIsCutAtPauses) {
  const std::string text =
      "user_id,item,time\nu,a,0\nu,b,1800\nNA,x,1\nNA,y,2\nu,c,3601\nu,d,3700\n";
  EXPECT_THAT(Must(Read(text)), ElementsAre(Ids{"a", "b"}, Ids{"c", "d"}));
  options_.session_gap = absl::Hours(1);
  EXPECT_THAT(Must(Read(text)), ElementsAre(Ids{"a", "b", "c", "d"}));
}

TEST_F(Reading, ASessionColumnIsCutOnlyOnRequest) {
  const std::string text = "session,item,time\ns,a,0\ns,b,1\ns,c,900000\ns,d,900001\n";
  EXPECT_THAT(Must(Read(text)), ElementsAre(Ids{"a", "b", "c", "d"}));
  EXPECT_THAT(log_.account.notes, Contains(HasSubstr("--session-gap")));
  options_.session_gap = absl::Minutes(30);
  EXPECT_THAT(Must(Read(text)), ElementsAre(Ids{"a", "b"}, Ids{"c", "d"}));
}

TEST_F(Reading, SessionsNumberedForEachUserAreKeptApartButASignInIsNot) {
  const std::string header = "user,session,item,time\n";
  EXPECT_THAT(Must(Read(header + "u,1,a,1\nv,1,b,2\nw,1,c,3\nu,1,d,4\nv,1,e,5\nw,1,f,6\n")),
              UnorderedElementsAre(Ids{"a", "d"}, Ids{"b", "e"}, Ids{"c", "f"}));
  EXPECT_THAT(Must(Read(header + ",1,a,1\nguest7,1,b,2\nu,1,c,3\n")),
              ElementsAre(Ids{"a", "b", "c"}));
}

TEST_F(Reading, RowsThatSignalNoInterestAreLeftOutAndTypesCanBeChosen) {
  const std::string text =
      "session,item,time,event_type,Quantity\n"
      "s,a,1,view,\ns,b,2,Cart,1\ns,c,3,remove_from_cart,1\ns,d,4,purchase,-1\ns,e,5,purchase,2\n";
  EXPECT_THAT(Must(Read(text)), ElementsAre(Ids{"a", "b", "e"}));
  options_.events = {"cart", "remove_from_cart"};
  EXPECT_THAT(Must(Read(text)), ElementsAre(Ids{"b", "c"}));
  options_.events = {"click"};
  EXPECT_THAT(Read(text), IsBadInput("the types are 'Cart', 'purchase'"));
}

TEST_F(Reading, RareItemsAndRepeatsCanBeLeftOut) {
  options_.min_item_count = 2;
  options_.collapse_repeats = true;
  EXPECT_THAT(Must(Read("a rare a b a\nb b\n", "log.sessions")), ElementsAre(Ids{"a", "b", "a"}));
  EXPECT_EQ(log_.catalog.size(), 2);
}

TEST_F(Reading, AttributesAreTheCommonestTextAndTheLatestPositivePrice) {
  ASSERT_OK(
      Read("session;item;time;Description;UnitPrice\n"
           "s;a;1;damaged;9\ns;a;4;Mug;0\ns;a;3;Mug;1.234,50 €\ns;a;2;;7\ns;b;5;NULL;-3\n"));
  EXPECT_EQ(log_.catalog.FindAttribute("name")->values, (Ids{"Mug", ""}));
  EXPECT_EQ(log_.catalog.FindAttribute("price")->values, (Ids{"1234.50", ""}));
}

TEST_F(Reading, WindowsCountBackFromTheLogsEndAndNotFromAStrayTime) {
  std::string text =
      "session,item,time\nfirst,old,2020-01-01\nfirst,a,2020-01-02\nstray,a,2031-01-01\n";
  for (int s = 0; s < 600; ++s)
    absl::StrAppend(&text, s, ",a,2020-06-01 10:00\n", s, ",b,2020-06-01 10:01\n");
  EXPECT_EQ(Must(Read(text)).size(), 601);
  EXPECT_EQ(IdsOf(log_.catalog, log_.catalog.unavailable().items()), Ids{"old"});
  options_.since = absl::Hours(24);
  EXPECT_EQ(Must(Read(text)).size(), 600);
}

}  // namespace
}  // namespace spare
