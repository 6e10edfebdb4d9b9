#include "absl/strings/str_join.h"
#include "data/feeds/item_file.h"
#include "data/formats/values.h"
#include "tests/support/support.h"

namespace spare {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class Feeds : public testing::Test {
 protected:
  absl::StatusOr<ItemFeed> Try(std::string_view text) const {
    return ReadItemFeed(folder_.Write("feed", text), options_);
  }
  void Read(std::string_view text) { feed_ = Must(Try(text)); }

  // Without parents.
  Ids Available() const {
    ItemSet rows = feed_.snapshot.Available();
    for (const ItemIndex parent : feed_.snapshot.parents) {
      if (parent != kNoParent) rows.Remove(parent);
    }
    return IdsOf(feed_.snapshot.items, rows.items());
  }

  std::string Value(std::string_view id, std::string_view name) const {
    const CatalogSnapshot& snapshot = feed_.snapshot;
    const Catalog::Attribute* attribute = snapshot.items.FindAttribute(snapshot.OwnName(name));
    const std::optional<ItemIndex> row = snapshot.items.Find(id);
    return attribute == nullptr || !row ? "(none)" : attribute->values[*row];
  }

  std::string_view ProductOf(std::string_view id) const { return feed_.snapshot.ProductOf(id); }

  void Know(const Ids& ids) {
    options_.is_known = [ids](std::string_view id) { return std::ranges::count(ids, id) > 0; };
  }

  TemporaryFolder folder_;
  ItemFileOptions options_;
  ItemFeed feed_;
};

TEST_F(Feeds, AStatusBeatsACountAndBackordersAndUntrackedStockAreAvailable) {
  Read(
      "sku,Qty,Stock status,Backorders,Manage stock,Status\n"
      "counted,3,,,,\nnone,0,,,,active\noversold,-2,,no,,\nmany,10+,,,,\nunsaid,,,,,\n"
      "said in,0,In stock,,,\nsaid out,9,outofstock,,,\nlater,0,,notify,,\nsoon,0,pre-order,,,\n"
      "untracked,0,,,no,\ndraft,9,instock,,,Draft\nschema,9,https://schema.org/"
      "OutOfStock,,,\nodd,1,,,,refurbished\n");
  EXPECT_EQ(Available(),
            (Ids{"counted", "many", "unsaid", "said in", "later", "soon", "untracked", "odd"}));
  EXPECT_THAT(feed_.account.notes, ElementsAre(testing::HasSubstr("'refurbished'")));
}

TEST_F(Feeds, IdsThatAllEndInPointZeroAreWholeNumbers) {
  Read("id,parent_id,weight\n7.0,1.0,2.0\n8.0,,3.0\n");
  EXPECT_EQ(Available(), (Ids{"7", "8"}));
  EXPECT_EQ(ProductOf("7"), "1");
  EXPECT_EQ(Value("8", "weight"), "3.0");
  Read("id,weight\n7.0,1\n8,1\n");
  EXPECT_EQ(Available(), (Ids{"7.0", "8"}));
}

TEST_F(Feeds, WarehousesAddUpAndATotalIsNoItem) {
  Read(
      "sku,warehouse,on_hand\na,north,0\na,south,2\nb,north,0\nb,south,0\nSubtotal,,2\nTOTAL:,,"
      "2\n");
  EXPECT_EQ(Available(), Ids{"a"});
  EXPECT_EQ(feed_.snapshot.items.size(), 2);
}

TEST_F(Feeds, ACountIsKnownByTheWordsOfItsName) {
  for (const char* name : {"Stock (units)", "Current Stock Level", "TOTAL_STOCK", "Items in stock",
                           "availableToSell", "salable_quantity", "Variant Inventory Quantity"}) {
    Read(absl::StrCat("sku,", name, "\na,0\nb,3\n"));
    EXPECT_EQ(Available(), Ids{"b"}) << name;
  }
  for (const char* name :
       {"Low stock amount", "Incoming stock", "out_of_stock_qty", "stock_london"}) {
    Read(absl::StrCat("sku,", name, "\na,0\n"));
    EXPECT_EQ(Available(), Ids{"a"}) << name;
    EXPECT_THAT(feed_.account.notes, ElementsAre(testing::HasSubstr("is not read as stock")));
  }
}

TEST_F(Feeds, StockInPeoplesWords) {
  Read(
      "sku,stock,backorders,discontinued,deleted_at,state\n"
      "a,-1 pcs,,,,\nb,Out of stock (due 3/4),,,,\nc,0.5 kg,,,,IN\nd,>10,disabled,,,\n"
      "e,0,enabled,,,\nf,1,,x,,\ng,1,,,2024-01-01,\nh,1,,,,draft\ni,In stock (3),,,0000-00-00,\n"
      "j,(2),,,,\nk,2-,,,,\n");
  EXPECT_EQ(Available(), (Ids{"c", "d", "e", "i"}));
}

TEST_F(Feeds, AnyWarehouseWillDoAndReservedStockWillNot) {
  for (const char* text :
       {"sku,warehouse,in_stock\na,n,false\na,s,true\nb,n,false\n",
        "sku,Location,Available\na,n,4\na,s,not stocked\nb,n,0\n",
        "source_code,sku,status,quantity\nn,a,0,0\ns,a,1,2\nn,b,0,5\n",
        "Handle,Option1 Value,SKU,Location,Available (not editable),On hand (current)\n"
        "t,S,a,n,not stocked,not stocked\nt,S,a,s,1,1\nt,M,b,n,0,2\n"}) {
    Read(text);
    EXPECT_EQ(Available(), Ids{"a"}) << text;
  }
  Read("sku,in_stock\na,true\na,false\nb,true\n");
  EXPECT_EQ(Available(), Ids{"b"});
}

TEST_F(Feeds, CostsAreWithheldWhereverTheyAreNamed) {
  Read(
      "sku,Net purchase price,Meta: _purchase_price,Attribute 1 name,Attribute 1 value(s)\n"
      "a,1,1,Cost,1\nb,1,1,Size,M\n");
  EXPECT_EQ(feed_.account.withheld, (Ids{"Net purchase price", "Meta: _purchase_price", "Cost"}));
  EXPECT_EQ((Ids{Value("a", "Attribute 1 value(s)"), Value("b", "size")}), (Ids{"", "M"}));
}

TEST_F(Feeds, ACurrencyCanSettleThousandsAndOtherDoubtsAreNoted) {
  Read("sku;Price (net)\na;$1,299\nb;1.299 €\nc;1,299 JPY\nd;1.299 USD\ne;1,299\n;5\n");
  EXPECT_EQ(
      (Ids{Value("a", "price"), Value("b", "price"), Value("c", "price"), Value("d", "price")}),
      (Ids{"1299", "1299", "1299", "1.299"}));
  EXPECT_EQ(CertainNumber("$1,299"), 1299);
  EXPECT_THAT(feed_.account.notes,
              ElementsAre(testing::HasSubstr("without an id"), testing::HasSubstr("'1,299'")));
}

TEST_F(Feeds, ShopifyMayRepeatASku) {
  Read(
      "Handle,Title,Variant SKU,Variant Inventory Qty,Variant Price,Status\n"
      "copy,Copy of Cap,c,0,1,draft\ncap,Cap,c,3,8,active\ntee,Tee,t,0,10,active\ntee,,t,1,12,\n");
  EXPECT_EQ(Available(), (Ids{"c", "t"}));
  EXPECT_EQ(ProductOf("c"), "cap");
  EXPECT_EQ((Ids{Value("c", "price"), Value("t", "price")}), (Ids{"8", "10"}));
}

TEST_F(Feeds, ShopifyEditedInASpreadsheet) {
  Read(
      "Handle,Title,Variant "
      "SKU,Availability\nmug,Mug,1,out\u00a0of\u00a0stock\nMug,,2,\nTotal,,3,\n");
  EXPECT_EQ(Available(), Ids{"2"});
  EXPECT_THAT(feed_.account.notes, ElementsAre(testing::HasSubstr("'Mug' has no title")));
}

TEST_F(Feeds, MagentoPacksListsAndCommasAndMayHaveOnlyAStoreView) {
  Read(
      "sku\tstore_view_code\tattribute_set_code\tadditional_attributes\n"
      "a\t\tTop\tnote=Soft, warm,screen=27\",manufacturer=Acme\n"
      "b\tdefault\tTop\tuse=\"Gym\"|\"Yoga\",note=\"x,y=\"\"z\"\",w=1\"\nb\tde\tTop\tuse=Sport\n");
  EXPECT_EQ((Ids{Value("a", "note"), Value("a", "screen"), Value("a", "brand"), Value("b", "use"),
                 Value("b", "note")}),
            (Ids{"Soft, warm", "27\"", "Acme", "Gym|Yoga", "x,y=\"z\",w=1"}));
}

TEST_F(Feeds, XmlPrefersGooglesElementsAndMayListProducts) {
  Read(
      "<feed xmlns:g='g'><entry><id>tag:1</id><g:id>a</g:id><g:title>Hat</g:title>"
      "<title>Buy a hat</title></entry></feed>");
  EXPECT_EQ(Value("a", "name"), "Hat");
  Read(
      "<?xml version='1.0'?><Shop><Product><Sku>a</Sku><Stock>0</Stock></Product>"
      "<Product><Sku>b</Sku><Stock>1</Stock></Product></Shop>");
  EXPECT_EQ(Available(), Ids{"b"});
}

TEST_F(Feeds, TheLongFormIgnoresLetterCaseAndAddsUpCounts) {
  Read("sku,attribute,value\na,Stock,0\nb,stock,0\nb,STOCK,2\nb,sku,b\nb,item_id,7\n");
  EXPECT_EQ(Available(), Ids{"b"});
  EXPECT_EQ(feed_.account.id_column, "sku");
  Read("name,sku,property,value\nHat,a,stock,0\nHat,a,size,S\nCap,b,stock,1\n");
  EXPECT_EQ(Available(), Ids{"b"});
  EXPECT_EQ((Ids{Value("a", "name"), Value("a", "size")}), (Ids{"Hat", "S"}));
}

TEST_F(Feeds, ConfidentialColumnsLoadOnlyWhenNamed) {
  const std::string text =
      "sku,title,Costume,unitCost,Margin %,wholesale_price,Supplier "
      "name,stock\na,Hat,pirate,1,2,3,Acme,0\n";
  Read(text);
  EXPECT_EQ(feed_.account.withheld,
            (Ids{"unitCost", "Margin %", "wholesale_price", "Supplier name"}));
  EXPECT_EQ(Value("a", "costume"), "pirate");
  options_.columns = {"name", "UNITCOST"};
  Read(text);
  EXPECT_EQ((Ids{Value("a", "name"), Value("a", "unitcost"), Value("a", "costume")}),
            (Ids{"Hat", "1", "(none)"}));
  EXPECT_THAT(Available(), IsEmpty());
  options_.columns = {"colour"};
  EXPECT_THAT(Try(text), IsBadInput("no column 'colour'"));
}

TEST_F(Feeds, Shopify) {
  Read(
      "Handle,Title,Vendor,Tags,Published,Option1 Name,Option1 Value,Variant SKU,Variant Inventory "
      "Tracker,Variant Inventory Qty,Variant Inventory Policy,Variant Price,Image Src,Cost per "
      "item,Status\n"
      "tee,Tee,Fell,\"Cotton, Sale\",TRUE,Size,S,'01,shopify,0,deny,10.00,s.jpg,4,active\n"
      "tee,,,,,,M,'02,shopify,1,deny,12.00,m.jpg,4,\n"
      "tee,,,,,,,,,,,,back.jpg,,\n"
      "cap,Cap,Fell,,TRUE,Title,Default Title,c,shopify,0,continue,8.00,,,active\n"
      "card,Card,Fell,,TRUE,Title,Default Title,g,,0,deny,5.00,,,active\n"
      "old,Old,Fell,,TRUE,Size,S,o1,shopify,5,deny,5.00,,,draft\nold,,,,,,M,o2,shopify,5,deny,5.00,"
      ",,\n"
      "plain,Plain,Fell,,TRUE,Size,S,,shopify,0,deny,3.00,,,active\nplain,,,,,,M,,shopify,2,deny,4."
      "00,,,\n"
      "gone,Gone,Fell,,TRUE,Size,S,,shopify,0,deny,3.00,,,active\ngone,,,,,,,,,,,,x.jpg,,\n");
  EXPECT_EQ(Available(), (Ids{"02", "c", "g", "plain"}));
  EXPECT_EQ(ProductOf("01"), "tee");
  EXPECT_EQ((Ids{Value("tee", "name"), Value("tee", "brand"), Value("tee", "tags"),
                 Value("tee", "image"), Value("02", "price"), Value("02", "size"),
                 Value("plain", "price"), Value("02", "Cost per item")}),
            (Ids{"Tee", "Fell", "Cotton|Sale", "s.jpg", "12.00", "M", "3.00", "(none)"}));
}

TEST_F(Feeds, WooCommerceByEitherId) {
  const std::string text =
      "ID,Type,SKU,Name,Published,Visibility in catalog,In stock?,Regular "
      "price,Categories,Parent,Attribute 1 name,Attribute 1 value(s)\n"
      "10,variable,tee,Tee,1,visible,0,,\"Tops > Tees, Sale\",,Size,\"S, "
      "M\"\n11,variation,tee-s,Tee - S,1,visible,0,9,,tee,Size,S\n"
      "12,variation,tee-m,Tee - "
      "M,1,visible,backorder,9,,tee,Size,M\n20,variable,,Sock,-1,visible,1,,,,,\n21,variation,sock-"
      "s,Sock - S,1,visible,1,2,,id:20,,\n"
      "30,simple,cap,Cap,1,hidden,1,5,,,,\n40,simple,bag,Bag,1,search,1,5,,,,\n";
  Know({"tee", "bag"});
  Read(text);
  EXPECT_EQ(Available(), (Ids{"tee-m", "bag"}));
  EXPECT_EQ((Ids{Value("tee", "category"), Value("tee", "price"), Value("tee-m", "size")}),
            (Ids{"Tops > Tees|Sale", "9", "M"}));
  Know({"10", "40", "bag"});
  Read(text);
  EXPECT_EQ(Available(), (Ids{"12", "40"}));
  EXPECT_EQ(ProductOf("11"), "10");
  EXPECT_EQ(ProductOf("21"), "20");
}

TEST_F(Feeds, Magento) {
  Read(
      "sku,store_view_code,attribute_set_code,name,product_online,visibility,qty,is_in_stock,"
      "additional_attributes,configurable_variations\n"
      "t-s,,Top,Tee S,1,Not Visible Individually,4,1,\"size=S,cost=2\",\nt-m,,Top,Tee M,1,Not "
      "Visible Individually,4,0,size=M,\n"
      "t,,Top,Tee,1,\"Catalog, "
      "Search\",0,0,,\"sku=t-s,size=S|sku=t-m,size=M|sku=t-l,size=L\"\nt,de,Top,Hemd,,,,,,\n"
      "part,,Top,Part,1,Not Visible Individually,4,1,,\noff,,Top,Off,2,Catalog,4,1,,\n");
  EXPECT_EQ(Available(), Ids{"t-s"});
  EXPECT_EQ(ProductOf("t-m"), "t");
  EXPECT_EQ((Ids{Value("t", "name"), Value("t-s", "size"), Value("t-s", "cost")}),
            (Ids{"Tee", "S", "(none)"}));
}

TEST_F(Feeds, GoogleMerchantAsATableOrAsXml) {
  const std::string xml =
      R"(<?xml version="1.0"?><rss xmlns:g="http://base.google.com/ns/1.0"><channel><title>Shop</title>
    <item><g:id>1</g:id><title><![CDATA[Tea & cup]]></title><g:availability>out of stock</g:availability><g:item_group_id>1</g:item_group_id></item>
    <item><g:id>2</g:id><title>Tea &amp; cup</title><g:availability>in_stock</g:availability><g:item_group_id>1</g:item_group_id>
      <g:shipping><g:price>3.00 EUR</g:price></g:shipping><g:price>1.250,50 EUR</g:price><g:product_type>A &gt; B</g:product_type><link>u</link></item>
    </channel></rss>)";
  for (const std::string& text :
       {xml, std::string("id\ttitle\tavailability\titem group id\tprice\tproduct_type\tlink\n"
                         "1\tTea & cup\tout_of_stock\t1\t\t\t\n2\tTea & cup\tin stock\t1\t1,250.50 "
                         "USD\tA > B\tu\n")}) {
    Read(text);
    EXPECT_EQ(Available(), Ids{"2"});
    EXPECT_EQ(ProductOf("1"), "group:1");
    EXPECT_EQ((Ids{Value("group:1", "name"), Value("2", "price"), Value("2", "category"),
                   Value("2", "url")}),
              (Ids{"Tea & cup", "1250.50", "A > B", "u"}));
  }
  for (size_t size = 10; size < xml.size(); size += 7)
    EXPECT_THAT(Try(xml.substr(0, size)), IsBadInput("cut off")) << size;
  EXPECT_THAT(Try("<rss><channel/></rss>"), IsBadInput("no <item>"));
  EXPECT_THAT(Try("<rss>" + absl::StrJoin(Ids(100000, "<a>"), "")), IsBadInput("nested"));
}

TEST_F(Feeds, TheLongFormTakesTheNewestValueOrWithoutTimesAll) {
  Read(
      "timestamp,itemid,property,value\n9,a,available,0\n3,a,available,1\n5,b,888,x\n7,b,888,y\n1,"
      "b,available,1\n");
  EXPECT_EQ(Available(), Ids{"b"});
  EXPECT_EQ(Value("b", "888"), "y");
  Read("item_id,feature_category_id,feature_value_id\n2,56,365\n2,30,1\n3,56,9\n2,30,2\n");
  EXPECT_EQ((Ids{Value("2", "56"), Value("2", "30"), Value("3", "30")}), (Ids{"365", "1|2", ""}));
}

TEST_F(Feeds, ListsSeparatorsAndQuotes) {
  Read("item_id:token\ttitle:token_seq\tclass:token_seq\n1\tBig Tent\tOut Door\n");
  EXPECT_EQ((Ids{Value("1", "name"), Value("1", "class")}), (Ids{"Big Tent", "Out|Door"}));
  Read("bookId,title,genres,moods\n1,One,a|b|c|d|e|f,\"['x', 'y']\"\n");
  EXPECT_EQ((Ids{Value("1", "genres"), Value("1", "moods")}), (Ids{"a|b|c|d|e|f", "x|y"}));
  EXPECT_THAT(Try("sku,name,price\n1,\"Rule 12\\\", steel\",2\n"), IsBadInput("backslash"));
  EXPECT_THAT(Try("sku,name\n"), IsBadInput("no items"));
}

TEST_F(Feeds, AColumnOfDatesIsReadInOneOrderOrLeftAsText) {
  Read("id,sure,unsure\n1,01/02/2024,01/02/2024\n2,13/02/2024,03/02/2024\n");
  EXPECT_EQ((Ids{Value("1", "sure"), Value("1", "unsure")}), (Ids{"2024-02-01", "01/02/2024"}));
  EXPECT_EQ(CertainDate("1 Feb 2024"), 1706745600);
  EXPECT_EQ(CertainDate("01/02/2024"), std::nullopt);
}

TEST_F(Feeds, EachFileDatesItsOwnFactsAndTheSameRowsKeepTheirDate) {
  const auto write = [&](std::string_view name, std::string_view text, int hours_ago) {
    std::filesystem::last_write_time(
        folder_.Write(name, text),
        std::filesystem::file_time_type::clock::now() - std::chrono::hours(hours_ago));
  };
  const auto hours_ago = [&](size_t fact) {
    return (absl::Now() - absl::FromUnixNanos(feed_.snapshot.StatedAt(0, fact)) +
            absl::Minutes(1)) /
           absl::Hours(1);
  };
  write("all/names.csv", "sku,name\na,Hat\n", 50);
  write("all/stock.csv", "id,stock\na,1\n", 2);
  for (int round = 0; round < 2; ++round) {
    feed_ = Must(ReadItemFeed(folder_.path() / "all", options_));
    EXPECT_EQ(hours_ago(CatalogSnapshot::kStock), 2);
    EXPECT_EQ(hours_ago(CatalogSnapshot::kFirstAttribute), 50);
    options_.earlier_files = feed_.snapshot.files;
    write("all/stock.csv", "id,stock\na,1\n", 0);
  }
}

}  // namespace
}  // namespace spare
