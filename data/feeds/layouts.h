#pragma once

#include <array>
#include <string_view>

// What is known of each platform's export. Names are written as in ColumnRole.
namespace spare {

struct FeedLayout {
  std::string_view name;
  std::string_view signature;  // A file is in this layout if it has a column from each group.

  std::string_view ids;     // These come before the usual names.
  std::string_view parent;  // Names a row's parent.

  // If there are any, each row is a variant, whose columns start with one of these. The other
  // columns describe its parent, on the parent's first row.
  std::string_view variant_prefixes;

  std::string_view children;  // Lists a parent's variants, as in "sku=A,size=S|sku=B,size=M".
  std::string_view packed;    // Holds further attributes, as in "color=Red,size=M".
  std::string_view overlay;   // A row with a value here is skipped if its item has a plain row.

  bool has_variant_rows() const { return !variant_prefixes.empty(); }

  // Columns for well-known attributes, as NAME=COLUMNS. These come before the usual names.
  std::array<std::string_view, 4> well_known;
};

// The first that fits is taken.
inline constexpr std::array kFeedLayouts = {
    FeedLayout{.name = "Shopify",
               .signature = "handle urlhandle,variantsku variantprice option1value",
               .ids = "variantsku sku,variantid",
               .parent = "handle urlhandle",
               .variant_prefixes = "variant option sku barcode price compareatprice inventory "
                                   "continueselling costperitem weight",
               .well_known = {"brand=vendor", "category=productcategory,type", "price=variantprice",
                              "image=imagesrc productimageurl"}},
    FeedLayout{.name = "WooCommerce",
               .signature = "regularprice,visibilityincatalog published,sku id",
               .parent = "parent",
               .well_known = {"price=regularprice", "url=externalurl"}},
    FeedLayout{.name = "Magento",
               .signature = "sku,attributesetcode productonline configurablevariations",
               .children = "configurablevariations",
               .packed = "additionalattributes",
               .overlay = "storeviewcode",
               .well_known = {"image=baseimage"}},
    FeedLayout{.name = "Google Merchant",
               .signature = "id,title,availability",
               .parent = "itemgroupid",
               .well_known = {"category=producttype,googleproductcategory"}},
    FeedLayout{.name = "a table of items",
               .ids = "variantid variantsku",
               .parent = "parentid parentsku parentitemid parentproductid itemgroupid,parent"},
};

// The usual names of the well-known attributes, beside those in kAttributeRoles.
inline constexpr std::array<std::string_view, 5> kWellKnown = {
    "category=categories", "brand=brands,manufacturer vendor", "price=regularprice",
    "image=imagelink imageurl imagesrc,images thumbnail", "url=link producturl permalink"};

// The long form has one attribute of one item in each row.
inline constexpr std::string_view kLongFormNames =
    "property propertyname attribute attributename featurecategoryid feature key";
inline constexpr std::string_view kLongFormValues =
    "value propertyvalue attributevalue featurevalueid featurevalue";

// A column is confidential if its name has one of these words, or has words that start with one of
// these.
inline constexpr std::string_view kConfidentialWords =
    "cost costs cog cogs margin margins markup profit wholesale supplier suppliers";
inline constexpr std::string_view kConfidentialStarts =
    "costprice costperitem costofgoods unitcost purchaseprice purchasingprice buyprice buyingprice "
    "tradeprice dealerprice wholesale supplier grossmargin vendorprice autopricingminprice";

}  // namespace spare
