#include "data/feeds/item_file.h"
#include "data/feeds/log_items.h"
#include "tests/support/trained.h"

namespace spare {
namespace {

using testing::Contains;
using testing::EndsWith;
using testing::Not;
using testing::UnorderedElementsAre;

class ItemFiles : public testing::Test {
 protected:
  // A version trained on a, b and c, with an item file saved on that day.
  void Load(const std::string& rows, int day) {
    EventLog log = LogOf({"a b c", "a b a b"});
    ItemFeed feed =
        Must(ReadItemFeed(folder_.Write("items.csv", "id,price,available\n" + rows), {}));
    feed.snapshot.files.front().saved_at = absl::ToUnixNanos(Day(day));
    UseSnapshot(std::make_shared<CatalogSnapshot>(std::move(feed.snapshot)), log);
    shop_.Load(TrainedModel(std::move(log), {.model = "popular"}));
  }

  void Update(const std::string& update, int day) {
    shop_.Update(Proto<v1::ItemUpdate>(update), Day(day));
  }

  // Each as its id and its price.
  Ids Offered() const {
    Ids offered;
    const v1::RecommendResponse reply =
        shop_.Ask(Proto<v1::RecommendRequest>("return_attributes: 'price'"));
    for (const auto& item : reply.items())
      offered.push_back(item.item_id() +
                        (item.attributes().empty() ? "" : item.attributes().at("price")));
    return offered;
  }

  static absl::Time Day(int day) { return absl::UnixEpoch() + absl::Hours(24 * day); }

  TemporaryFolder folder_;
  LiveShop shop_;
};

TEST_F(ItemFiles, NoFileRevivesWhatAnUpdateSoldOut) {
  Load("a,1,\nb,1,\n", 1);
  Update("item_id: 'a' available: false", 2);
  Update("item_id: 'a' attributes { key: 'price' value: '2' }", 2);
  Update("item_id: 'a' listed: true", 2);
  Load("a,1,true\nb,1,\n", 3);
  EXPECT_THAT(Offered(), UnorderedElementsAre("b1"));
}

TEST_F(ItemFiles, NoOlderUpdateRevivesWhatAFileSoldOutOrDropped) {
  Load("a,1,\nb,1,false\n", 1);
  for (const char* id : {"b", "c", "n"})
    Update(
        absl::StrCat("item_id: '", id, "' available: true attributes { key: 'Price' value: '2' }"),
        2);
  EXPECT_THAT(Offered(), UnorderedElementsAre("a1", "b2", "c2", "n2"));
  Load("a,1,\nb,1,false\n", 3);
  for (const char* id : {"b", "c", "n"})
    Update(absl::StrCat("item_id: '", id, "' attributes { key: 'price' value: '3' }"), 4);
  EXPECT_THAT(Offered(), UnorderedElementsAre("a1"));
  for (const char* id : {"b", "c"}) Update(absl::StrCat("item_id: '", id, "' listed: true"), 4);
  EXPECT_THAT(Offered(), UnorderedElementsAre("a1", "c3"));
}

TEST_F(ItemFiles, TheNewerOfAFilesValueAndAnUpdatesHolds) {
  Load("a,1,\nb,1,\nc,1,\n", 1);
  Update("item_id: 'a' attributes { key: 'price' value: '2' }", 2);
  Update("item_id: 'b' attributes { key: 'price' value: '2' }", 2);
  Update("item_id: 'c' attributes { key: 'price' value: '' }", 4);
  Load("a,3,\nb,,\nc,3,\nlisted,3,\n", 3);
  EXPECT_THAT(Offered(), UnorderedElementsAre("a3", "b", "c", "listed3"));
}

TEST(NewProducts, OneKnownByItsAttributesIsUnderstoodRankedAndRecommended) {
  LiveShop shop = {Shop().recommender};
  shop.Update(Proto<v1::ItemUpdate>(
      R"(item_id: 'new' attributes { key: 'name' value: 'Fellmark Summit Tent' }
      attributes { key: 'brand' value: 'Fellmark' } attributes { key: 'category' value: 'Camping' }
      attributes { key: 'price' value: '210' })"));

  v1::RecommendRequest request = RequestFor({"new"}, 3);
  request.add_return_attributes("name");
  request.set_explain(true);
  const v1::RecommendResponse beside = shop.Ask(request);
  EXPECT_TRUE(beside.unknown_item_ids().empty());
  for (const v1::RecommendedItem& item : beside.items()) {
    EXPECT_THAT(item.attributes().at("name"), EndsWith("Tent"));
    EXPECT_EQ(item.explanation().reason(), v1::REASON_SIMILAR_ATTRIBUTES);
  }

  const Ids tents = {"P1002", "P1003"};
  const Ids coffee = {"P1361", "P1362"};
  EXPECT_THAT(IdsOf(shop.Ask(RequestFor(tents, 50))), Contains("new"));
  EXPECT_THAT(IdsOf(shop.Ask(RequestFor(coffee, 100))), Not(Contains("new")));
  EXPECT_EQ(shop.Rank(tents, {"P1363", "new"}).items(0).source(), v1::SOURCE_ATTRIBUTES);
  EXPECT_EQ(shop.Rank(coffee, {"new", "P1363"}).items(0).item_id(), "P1363");
  EXPECT_GT(shop.Rank({"P1361", "new"}, {"P1004"}).items(0).score(),
            shop.Rank({"P1361"}, {"P1004"}).items(0).score());
}

}  // namespace
}  // namespace spare
