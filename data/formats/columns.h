#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace spare {

// What a column is needed for, and how to find it.
struct ColumnRole {
  std::string_view what;
  std::string_view flag;  // Names the column outright.

  // The usual names in lower case, without spaces or punctuation. Commas separate groups of equally
  // good names, and earlier groups are better.
  std::string_view names;
};

inline constexpr ColumnRole kSessionRole = {
    "session", "--session-column",
    "sessionid session usersession sessionkey sessionuuid gasessionid visitid"};
inline constexpr ColumnRole kOrderIdRole = {
    "order id", "",
    "invoiceno invoice invoiceid invoicenumber orderid orderno ordernumber basketid cartid "
    "transactionid"};
inline constexpr ColumnRole kUserRole = {"user", "--user-column",
                                         "userid user customerid,uid customer"};
inline constexpr ColumnRole kVisitorRole = {
    "visitor", "",
    "visitorid clientid,userpseudoid anonymousid visitor,usertoken cookieid deviceid"};
inline constexpr ColumnRole kItemRole = {"item", "--item-column",
                                         "itemid productid articleid sku skuid productsku aid "
                                         "stockcode itemcode productcode asin,item product,"
                                         "itemids productids objectids"};
inline constexpr ColumnRole kTimeRole = {
    "time", "--time-column",
    "timestamp eventtime eventtimestamp datetime time ts createdat occurredat invoicedate,date "
    "eventdate orderdate,sentat"};
inline constexpr ColumnRole kDateRole = {"date", "", "date eventdate orderdate day"};
inline constexpr ColumnRole kOrderRole = {
    "order", "--order-column",
    "timeframe sequence seq sequencenumber step hitnumber eventindex "
    "eventorder,position,addtocartorder linenumber"};
inline constexpr ColumnRole kEventRole = {
    "event", "--event-column", "eventtype eventname event action actiontype behaviortype,type"};
inline constexpr ColumnRole kQuantityRole = {"quantity", "--quantity-column",
                                             "quantity qty,productquantity itemquantity"};

inline constexpr ColumnRole kItemFileIdRole = {
    "id", "--items-id-column",
    "itemid productid articleid sku skuid productsku aid stockcode itemcode productcode "
    "asin,id,item product"};

// The attributes that a log can give. The price is last.
inline constexpr std::array kAttributeRoles = {
    ColumnRole{"name", "", "productname itemname producttitle,name title,description"},
    ColumnRole{"category", "",
               "category productcategory itemcategory categoryname,categorycode,categoryid"},
    ColumnRole{"brand", "", "brand brandname productbrand itembrand"},
    ColumnRole{"price", "", "price unitprice itemprice productprice"},
};

// The places of the best columns for `role`. `given` is the value of its flag, or empty.
//
// A nested name such as "events.aid" also counts as its last part; with a `scope`, only if that is
// what comes before it.
std::vector<size_t> BestColumns(std::span<const std::string> columns, const ColumnRole& role,
                                std::string_view given = "",
                                std::optional<std::string_view> scope = {});

// The place of the best column. None, or two equally good, is an error that lists the columns.
absl::StatusOr<size_t> FindColumn(std::span<const std::string> columns, const ColumnRole& role,
                                  std::string_view given);

// A name without the type that RecBole puts after it, as in "item_id:token".
std::string_view WithoutType(std::string_view name);

}  // namespace spare
