#include <algorithm>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "data/logs/event_types.h"
#include "tests/data/reading.h"

namespace spare {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::UnorderedElementsAre;
using enum EventType;

std::string Repeated(std::string_view text, size_t count) {
  return absl::StrJoin(std::vector(count, text), "");
}

TEST_F(Reading, AColumnThatMostRowsLackNeverGroupsThemWhateverTheirOrder) {
  Ids rows;
  for (int v = 0; v < 3000; ++v) {
    rows.push_back(absl::StrFormat("%d,%d,view,a,", 100 * v, v));
    rows.push_back(absl::StrFormat("%d,%d,view,b,", 100 * v + 1, v));
    rows.push_back(absl::StrFormat("%d,%d,transaction,b,%d", 100 * v + 2, v, v));
  }
  std::ranges::stable_partition(rows, [](const std::string& row) { return row.back() != ','; });
  for (const char* sparse : {"transactionid", "session_id", "customer_id"}) {
    const std::string header = absl::StrCat("time,visitorid,event,itemid,", sparse, "\n");
    EXPECT_EQ(Must(Read(header + absl::StrJoin(rows, "\n"))),
              std::vector(3000, Ids{"a", "b", "b"}));
  }
}

TEST_F(Reading, AnOrderIdGivesWayToAColumnThatExplainsMoreRows) {
  EXPECT_THAT(Must(Read("order_id,user_id,item,time\n,u,a,1\n7,u,b,2\n7,u,c,3\n")),
              ElementsAre(Ids{"a", "b", "c"}));
  EXPECT_THAT(log_.sessions.view(0).types, ElementsAre(kView, kPurchase, kPurchase));
}

TEST_F(Reading, AJsonOrderIdThatAppearsLateGroupsNothing) {
  std::string text;
  for (int i = 0; i < 2500; ++i) {
    absl::StrAppendFormat(&text, R"({"user":%d,"sku":"a","ts":%d%s})", i / 2, i,
                          i == 2400 ? R"(,"order_id":1)" : "");
    text += '\n';
  }
  EXPECT_EQ(Must(Read(text)).size(), 1250);
}

TEST_F(Reading, AGuessThatWouldDropMostRowsStopsAndAFlagSettlesIt) {
  const std::string sparse = "user_id,item,time\nu,a,1\nu,b,2\n,c,3\n,d,4\n,e,5\n";
  EXPECT_THAT(Read(sparse), IsBadInput("'user_id' is empty on 3 of the 5 rows"));
  options_.user_column = "user_id";
  EXPECT_THAT(Must(Read(sparse)), ElementsAre(Ids{"a", "b"}));

  options_ = {};
  const std::string zeros = "session,item,time,qty\ns,a,1,0\ns,b,2,0\ns,c,3,1\n";
  EXPECT_THAT(Read(zeros), IsBadInput("--quantity-column none"));
  options_.quantity_column = "none";
  EXPECT_THAT(Must(Read(zeros)), ElementsAre(Ids{"a", "b", "c"}));

  const std::string promoted = "session,item,time,event\ns,a,1,promo_page\ns,b,2,promo_page\n";
  EXPECT_THAT(Read(promoted), IsBadInput("--event-type"));
  options_.event_types = {{"Promo Page", "wishlist"}};
  EXPECT_THAT(Must(Read(promoted)), ElementsAre(Ids{"a", "b"}));
  EXPECT_THAT(log_.sessions.view(0).types, ElementsAre(kWishlist, kWishlist));

  options_ = {};
  EXPECT_THAT(Read("session_id,visit_id,item,time\n1,2,a,1\n"),
              IsBadInput("both 'session_id' and 'visit_id'"));
}

TEST_F(Reading, ACustomerIsKnownAcrossBrowsersAndAGuestByTheBrowser) {
  ASSERT_OK(
      Read("session,visitor_id,customer_id,item,time\n"
           "1,phone,,a,1\n1,phone,7.0,b,2\n1,phone,,c,3\n2,desk,7,a,4\n2,desk,7,b,5\n"
           "3,x,,a,6\n3,x,,b,7\n4,x,,a,8\n4,x,,b,9\n5,,,a,10\n5,,,b,11\n"));
  const auto user = [&](size_t session) { return log_.sessions.view(session).user; };
  EXPECT_EQ(user(0), user(1));
  EXPECT_EQ(user(2), user(3));
  EXPECT_NE(user(0), user(2));
  EXPECT_EQ(user(4), 0);
}

TEST(EventNames, MeanTheSameInAnySpelling) {
  const std::vector<std::pair<std::string, Ids>> known = {
      {"view", {"view_item", "Product Viewed", "PRODUCT_VIEW", "clicks", "select_item"}},
      {"add_to_cart", {"Product Added", "addToCart", "carts", "product_added_to_cart"}},
      {"remove_from_cart", {"Product Removed", "REMOVE-FROM-CART"}},
      {"wishlist", {"add_to_wishlist", "Product Added to Wishlist"}},
      {"checkout", {"begin_checkout", "Checkout Started", "checkout_step"}},
      {"purchase", {"Order Completed", "checkout_completed", "transaction", "orders"}},
      {"ignore", {"view_item_list", "Promotion Clicked", "Order Refunded", "Cart Viewed"}}};
  const std::vector<std::pair<std::string, Ids>> guessed = {
      {"view", {"quick_view"}},
      {"add_to_cart", {"mini_cart_add"}},
      {"purchase", {"one_click_buy"}},
      {"ignore", {"recs_impression", "order_payment_failed", "hero_banner_click"}}};
  for (const auto* cases : {&known, &guessed}) {
    for (const auto& [expected, names] : *cases) {
      for (const std::string& name : names) {
        const EventMeaning meaning = MeaningOf(name);
        EXPECT_EQ(meaning.type ? NameOf(*meaning.type) : "ignore", expected) << name;
        EXPECT_EQ(meaning.is_ignored, expected == "ignore") << name;
        EXPECT_EQ(meaning.is_guessed, cases == &guessed) << name;
      }
    }
  }
}

TEST_F(Reading, EventsKeepTheirPricesQuantitiesAndRemovals) {
  EXPECT_THAT(Must(Read("session,item,time,event,price,quantity\n"
                        "s,a,1,view,9.50,0\ns,a,2,cart,$9.50,2\ns,b,3,view,,\n"
                        "s,a,4,remove_from_cart,,-2\n")),
              ElementsAre(Ids{"a", "a", "b"}));
  const EventDetails added = log_.sessions.view(0).details[1];
  EXPECT_EQ(std::tuple(added.price, added.quantity, added.removed_after), std::tuple(9.5, 2, 2));
  EXPECT_EQ(log_.sessions.end_time(0), absl::FromUnixSeconds(3));
}

TEST_F(Reading, APurchaseThatComesAloneIsKeptAmongTheSessions) {
  EXPECT_THAT(Must(Read("order_id,user,item,time\n1,u,b,1\n2,u,a,2\n2,u,b,2\n3,v,z,3\n4,u,a,4\n")),
              ElementsAre(UnorderedElementsAre("a", "b")));
  const Sessions all = log_.WithLonePurchases().value_or(Sessions());
  ASSERT_EQ(all.size(), 3);
  EXPECT_EQ(IdsOf(log_.catalog, all[0]), Ids{"b"});
  EXPECT_EQ(IdsOf(log_.catalog, all[2]), Ids{"a"});
  EXPECT_EQ(all.view(2).user, all.view(1).user);
  EXPECT_EQ(all.end_time(2), absl::FromUnixSeconds(4));
}

TEST_F(Reading, AFileNamedForPurchasesHoldsThem) {
  ASSERT_OK(ReadFiles({folder_.Write("views.csv", "session,item,time\ns,a,1\n"),
                       folder_.Write("train_purchases.csv", "session,item,time\ns,b,2\n")}));
  EXPECT_THAT(log_.sessions.view(0).types, ElementsAre(kView, kPurchase));
}

std::string Ga4(int second, std::string_view name, std::string_view visitor, const Ids& ids) {
  return absl::StrFormat(
      R"({"event_timestamp":"%d000000","event_name":"%s","user_pseudo_id":"%s","event_params":[)"
      R"({"key":"page","value":{"string_value":"/"}},)"
      R"({"key":"ga_session_id","value":{"string_value":null,"int_value":"5"}}],)"
      R"("device":{"category":"mobile"},"items":[%s]})"
      "\n",
      1700000000 + second, name, visitor,
      absl::StrJoin(ids, ",", [](std::string* out, const std::string& id) {
        absl::StrAppend(out, R"({"item_id":")", id, R"(","item_category":"c","item_params":[)",
                        R"({"key":"fit","value":{"string_value":"slim"}}]})");
      }));
}

TEST_F(Reading, Ga4SessionsAreEachVisitorsOwnEvenIfItemsComeLate) {
  const std::string text = Repeated(Ga4(0, "page_view", "v", {}), 1200) +
                           Ga4(1, "view_item", "v", {"a"}) + Ga4(2, "view_item", "w", {"c"}) +
                           Ga4(3, "view_item_list", "v", {"x", "y"}) +
                           Ga4(4, "view_item", "v", {"b"}) + Ga4(5, "view_item", "w", {"d"});
  EXPECT_THAT(Must(Read(text)), ElementsAre(Ids{"a", "b"}, Ids{"c", "d"}));
  EXPECT_EQ(log_.catalog.FindAttribute("category")->values, Ids(4, "c"));
  EXPECT_THAT(log_.account.notes, Not(Contains(HasSubstr("other ids"))));
  ASSERT_OK(Read(text + Ga4(6, "purchase", "v", {"901", "902"})));
  EXPECT_THAT(log_.account.notes, Contains(HasSubstr("Purchases seem to use other ids")));
}

TEST_F(Reading, EachTrackersExportGivesAViewAnAdditionAndAPurchase) {
  const std::vector<std::pair<std::string, Ids>> exports = {
      {R"({"type":"track","anonymousId":"v","timestamp":%d,"event":"%s","properties":{%s}})",
       {"Product Viewed", R"("product_id":"a","sku":"A","position":"top")", "Product Added",
        R"("product_id":"b","cart_id":1,"products":[{"product_id":"z"},{"product_id":"b"}])",
        "Order Completed", R"("order_id":1,"products":[{"product_id":"b","quantity":2}])"}},
      {R"({"domain_sessionid":"s","derived_tstamp":%d,"event":"unstruct","ti_sku":null,)"
       R"("unstruct_event_com_snowplowanalytics_snowplow_ecommerce_snowplow_ecommerce_action_1":)"
       R"({"type":"%s"},"contexts_com_snowplowanalytics_snowplow_web_page_1":[{"id":"p"}],)"
       R"("contexts_com_snowplowanalytics_snowplow_ecommerce_product_1":[{%s}]})",
       {"product_view", R"("id":"a")", "add_to_cart", R"("id":"b")", "transaction",
        R"("id":"b","quantity":2)"}},
      {R"({"clientId":"v","timestamp":%d,"name":"%s","data":{%s}})",
       {"product_viewed", R"("productVariant":{"sku":"a","product":{"id":"1"}})",
        "product_added_to_cart", R"("cartLine":{"merchandise":{"sku":"b"}})", "checkout_completed",
        R"("checkout":{"lineItems":[{"quantity":2,"variant":{"sku":"b"}}]})"}},
      {R"({"userToken":"v","timestamp":%d,"eventName":"Any","eventType":"%s",%s})",
       {"click", R"("objectIDs":["a"])", "conversion",
        R"("eventSubtype":"addToCart","objectIDs":["b"])", "conversion",
        R"("eventSubtype":"purchase","objectIDs":["b"],"objectData":[{"quantity":2}])"}},
      {R"({"sessionId":"s","eventList":[{"sentAt":%d,"eventType":"%s",%s}]})",
       {"View", R"("itemId":"a")", "AddToCart", R"("itemId":"b")", "Purchase",
        R"("itemId":"b","quantity":2)"}},
      {R"({"session":1,"ts":%d,"event":"%s","impressions":[{"sku":"x"},{"sku":"y"}],%s})",
       {"view", R"("sku":"a")", "cart", R"("sku":"b")", "buy", R"("lines":[{"sku":"b","qty":2}])"}},
  };
  for (const auto& [pattern, parts] : exports) {
    SCOPED_TRACE(pattern);
    std::string text;
    for (int i = 0; i < 3; ++i) {
      ASSERT_TRUE(absl::FormatUntyped(
          &text, absl::UntypedFormatSpec(pattern),
          {absl::FormatArg(i), absl::FormatArg(parts[2 * i]), absl::FormatArg(parts[2 * i + 1])}));
      text += '\n';
    }
    ASSERT_THAT(Must(Read(text)), ElementsAre(Ids{"a", "b", "b"}));
    EXPECT_THAT(log_.sessions.view(0).types, ElementsAre(kView, kAddToCart, kPurchase));
    EXPECT_EQ(log_.sessions.view(0).details[2].quantity, 2);
  }
}

TEST_F(Reading, SnowplowsProductInteractionsAreGroupedBySession) {
  EXPECT_THAT(Must(Read("domain_sessionid,user_id,derived_tstamp,derived_tstamp_date,"
                        "ecommerce_action_type,product_id,product_quantity,transaction_id\n"
                        "s,NULL,2024-05-01 07:00:01.1,2024-05-01,product_view,a,NULL,NULL\n"
                        "s,NULL,2024-05-01 07:00:02.1,2024-05-01,list_view,x,NULL,NULL\n"
                        "s,NULL,2024-05-01 07:00:03.1,2024-05-01,transaction,a,1,t1\n")),
              ElementsAre(Ids{"a", "a"}));
}

TEST_F(Reading, ListsOfIdsKeepTheirOrderAndAreReadInStepWithOthers) {
  EXPECT_THAT(Must(Read(R"({"session":1,"ts":5,"item_ids":[9,3,7,3],"tags":["x"]})")),
              ElementsAre(Ids{"9", "3", "7", "3"}));
  EXPECT_THAT(Must(Read(R"({"session":1,"ts":[3,1,2],"item_ids":["c","a","b"]})")),
              ElementsAre(Ids{"a", "b", "c"}));
  EXPECT_THAT(
      Must(Read(R"({"session":1,"e":[{"ts":2,"p":[{"sku":"b"}]},{"ts":1,"p":[{"sku":"a"}]}]})")),
      ElementsAre(Ids{"a", "b"}));
  EXPECT_THAT(Read("session,item_ids\n1,\"[9, 3]\"\n"), IsBadInput("a list of ids in one cell"));
}

TEST_F(Reading, HugeListsAreRefused) {
  EXPECT_THAT(Read(R"({"session":1,"sku":[)" + Repeated("1,", 1'100'000) + "1]}"),
              IsBadInput("more than 1000000 values"));
  EXPECT_THAT(Read(R"({"session":1,"note":")" + std::string(1 << 20, 'x') + R"(","sku":[)" +
                   Repeated("1,", 100'000) + "1]}"),
              IsBadInput("over 256 MiB together"));
}

TEST_F(Reading, IdsLoseAPointZeroOnlyIfAllOfTheFilesHaveOne) {
  const std::string header = "session,item,time,name\n";
  EXPECT_THAT(
      Must(ReadFiles({folder_.Write("1.csv", header + "1.0,7.0,1,\n1.0,,2,\n1.0,8.0,3,\n"),
                      folder_.Write("2.csv", header + "1,7.0,4,\n1,9.0,5,Nine\n1,8,6,\n")})),
      ElementsAre(Ids{"7", "8", "7.0", "9.0", "8"}));
  EXPECT_EQ(log_.catalog.FindAttribute("name")->values, (Ids{"", "", "", "Nine"}));
}

TEST_F(Reading, OnlyTrackersPlaceholdersAreNoItem) {
  std::string text = kHeader;
  for (int i = 0; const char* id : {"(not set)", "null", "undefined", "NA", "NULL", "N/A", "\\N"})
    absl::StrAppend(&text, "s,", id, ",", ++i, "\n");
  EXPECT_THAT(Must(Read(text)), ElementsAre(Ids{"null", "NA", "N/A"}));
}

TEST_F(Reading, ALogWithoutTimesFollowsItsOrderColumnOrTheFile) {
  EXPECT_THAT(Must(Read("order_id,sku,add_to_cart_order\n9,b,2\n9,a,1\n3,c,1\n3,d,2\n")),
              ElementsAre(Ids{"a", "b"}, Ids{"c", "d"}));
  EXPECT_FALSE(log_.sessions.has_times());
  EXPECT_THAT(log_.sessions.view(0).types, ElementsAre(kPurchase, kPurchase));
  EXPECT_THAT(Must(Read("session,item\ns,b\nt,x\ns,a\ns,b\nt,y\n")),
              ElementsAre(Ids{"b", "a", "b"}, Ids{"x", "y"}));
  EXPECT_THAT(Must(Read("order_id,item\n1,a\n1,b\n")), ElementsAre(UnorderedElementsAre("a", "b")));
  EXPECT_EQ(log_.account.ties_shuffled, 1);

  const std::string unusual = "session,item,seen\ns,b,2024-01-02\ns,a,2024-01-01\n";
  EXPECT_THAT(Read(unusual), IsBadInput("'seen' holds what could be a time"));
  options_.time_column = "none";
  EXPECT_THAT(Must(Read(unusual)), ElementsAre(Ids{"b", "a"}));
  options_.since = absl::Hours(1);
  EXPECT_THAT(Read(unusual), IsBadInput("no times"));
}

TEST_F(Reading, AFileWithoutAHeaderNeedsItsColumnsNamed) {
  for (const char* text : {"1,20,b,item\n1,10,a,item\n", "1\t20\tb\t0\n1\t10\ta\t0\n"}) {
    options_.header = {};
    EXPECT_THAT(Read(text), IsBadInput("--header"));
    options_.header = {"session", "time", "item_id", "kind"};
    EXPECT_THAT(Must(Read(text)), ElementsAre(Ids{"a", "b"}));
  }
  EXPECT_THAT(Read("1,20,b\n"), IsBadInput("--header names 4 columns"));
}

TEST_F(Reading, SpacesSeparateOnlyWhenNothingElseDoes) {
  EXPECT_THAT(Must(Read("user item time\n1 a 1\n1 b 2\n")), ElementsAre(Ids{"a", "b"}));
  EXPECT_THAT(Must(Read("session item and time report\nsession,item,time\n1,a b,1\n1,c,2\n")),
              ElementsAre(Ids{"a b", "c"}));
  EXPECT_THAT(Read("user::item::time\n1::a::1\n"), IsBadInput("found no separator"));
}

TEST_F(Reading, OtherFormatsAreNamed) {
  using std::string_literals::operator""s;
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"Obj\1\4", "Avro"},           {"ORC\21\0"s, "ORC"},
      {"ARROW1\0\0"s, "Feather"},    {"SQLite format 3\0"s, "SQLite"},
      {"BZh91AY&SY\1", "bzip2"},     {"\3757zXZ\0"s, "xz"},
      {"\x80\4\x95", "pickle"},      {"PK\3\4", "zip"},
      {"<!DOCTYPE html>\n", "HTML"}, {"\xd0\xcf\x11\xe0", "Excel"}};
  for (const auto& [text, name] : cases) EXPECT_THAT(Read(text), IsBadInput(name));
  EXPECT_THAT(Must(Read("ORCID,session,item\n,s,a\n,s,b\n")), ElementsAre(Ids{"a", "b"}));
}

TEST_F(Reading, ThreadsChangeNothing) {
  std::mt19937 random(1);
  std::string text = "session,item,time\n";
  for (int i = 0; i < 200'000; ++i)
    absl::StrAppend(&text, random() % 50'000, ",", random() % 900, i % 999 == 0 ? "" : ",", i,
                    "\n");
  const std::vector<Ids> alone = Must(Read(text));
  options_.threads = 3;
  EXPECT_EQ(Must(Read(text)), alone);
  EXPECT_THAT(Read(text + "s,\"a,1\n"), IsBadInput("line 200002: a quote is not closed"));
}

}  // namespace
}  // namespace spare
