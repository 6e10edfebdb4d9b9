#include "data/feeds/item_file.h"

#include "core/status.h"
#include "data/feeds/log_items.h"
#include "tests/support/support.h"

namespace spare {
namespace {

class ItemFile : public testing::Test {
 protected:
  absl::Status Read(std::string_view text) {
    SPARE_ASSIGN_OR_RETURN(ItemFeed feed, ReadItemFeed(folder_.Write("items.csv", text), {}));
    SPARE_RETURN_IF_ERROR(CheckMatches(feed.snapshot, feed.account.id_column, log_));
    UseSnapshot(std::make_shared<CatalogSnapshot>(std::move(feed.snapshot)), log_);
    return absl::OkStatus();
  }

  TemporaryFolder folder_;
  EventLog log_ = LogOf({"007 7", "7 x"});
};

TEST_F(ItemFile, GivesAttributesToTheLogsItems) {
  ASSERT_OK(Read(
      "Products\n;SKU;Name;price\n0;7;\"Mug; blue\";3,50\n1;other;Hat;1\n2;007;Gun;\n3;7;;3,50\n"));
  ASSERT_EQ(log_.catalog.attributes().size(), 2);
  EXPECT_EQ(log_.catalog.FindAttribute("name")->values, (Ids{"Gun", "Mug; blue", ""}));
  EXPECT_EQ(log_.catalog.FindAttribute("price")->values, (Ids{"", "3.50", ""}));
}

TEST_F(ItemFile, AnAttributeMayHaveSeveralValuesInACellOrInRows) {
  ASSERT_OK(Read("id,colour\n7,red|blue\n007,red\n007,blue\n007,red\n"));
  EXPECT_EQ(log_.catalog.FindAttribute("colour")->values, (Ids{"red|blue", "red|blue", ""}));
}

TEST_F(ItemFile, ItemsThatItLacksOrMarksAreUnavailable) {
  EXPECT_THAT(Read("id,in_stock\n7,maybe\n"), IsBadInput("line 2: cannot tell whether 'maybe'"));
  ASSERT_OK(Read("id,Availability\n7,In stock\n007,FALSE\n"));
  EXPECT_EQ(IdsOf(log_.catalog, log_.catalog.unavailable().items()), (Ids{"007", "x"}));
}

TEST_F(ItemFile, TheLogsVariantsBecomeTheirParent) {
  ASSERT_OK(Read("id,parent_id,name,stock\n7,p,Mug,0\n007,p,Mug,1\nx,,Hat,1\n"));
  EXPECT_EQ(IdsOf(log_.catalog, log_.sessions.events()), (Ids{"p", "p", "p", "x"}));
  EXPECT_EQ(log_.catalog.FindAttribute("name")->values, (Ids{"Mug", "Hat"}));
  EXPECT_EQ(log_.catalog.unavailable().count(), 0);
}

TEST_F(ItemFile, OverridesWhatTheLogGave) {
  log_.catalog.AddAttribute({"name", {"from log", "from log", ""}});
  ASSERT_OK(Read(R"({"id": 7, "title": "Mug", "tags": ["a", "b"]})"));
  EXPECT_EQ(log_.catalog.FindAttribute("name")->values, (Ids{"from log", "Mug", ""}));
  EXPECT_EQ(log_.catalog.FindAttribute("tags")->values, (Ids{"", "a|b", ""}));
}

TEST_F(ItemFile, IdsOfAnotherKindAreRefused) {
  EXPECT_THAT(Read("id,name\n7.0,Mug\nx,Pen\n"),
              IsBadInput("only 1 of the log's 4 events; it lacks '007'"));
}

TEST_F(ItemFile, ContradictionsAreRefused) {
  EXPECT_THAT(Read("id,name\n7,Mug\n7,Pen\n"), IsBadInput("line 3: an earlier row"));
  EXPECT_THAT(Read("id,name,Name\n7,Mug,Pen\n"), IsBadInput("two columns are named"));
}

}  // namespace
}  // namespace spare
