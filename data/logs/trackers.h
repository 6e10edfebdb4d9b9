#pragma once

#include <array>
#include <string_view>

// The columns of trackers' exports. docs/trackers.md says how to make each export.
namespace spare {

// Each field holds patterns, with * as a wildcard, for columns' paths in lower case and without
// underscores. Of the columns that a group of patterns matches, a row's first filled one counts.
// Commas separate groups, and the first group that matches any column is used. Where none does, the
// column is found by its usual names.
struct Tracker {
  std::string_view name;
  std::string_view signature;  // Every one of these patterns must match a column.

  std::string_view session;
  std::string_view visitor;
  std::string_view user;
  std::string_view item;
  std::string_view time;
  std::string_view event;
  std::string_view quantity;
  std::array<std::string_view, 4> attributes;  // As in kAttributeRoles.

  bool sessions_are_per_visitor = false;  // Two visitors can have the same session id.
};

inline constexpr auto kTrackers = std::to_array<Tracker>({
    {.name = "Google Analytics 4",
     .signature = "userpseudoid *gasessionid",
     .session = "eventparams.gasessionid,gasessionid",
     .visitor = "userpseudoid",
     .user = "userid",
     .item = "items.itemid",
     .time = "eventtimestamp",
     .event = "eventname",
     .sessions_are_per_visitor = true},
    {.name = "Snowplow",
     .signature = "domainsessionid",
     .session = "domainsessionid",
     .visitor = "domainuserid",
     .user = "userid ecommerceuserid *ecommerceuser*.id",
     .item = "*ecommerceproduct*.id productid tisku *addtocart*.sku *removefromcart*.sku",
     .time = "derivedtstamp,collectortstamp,dvcecreatedtstamp",
     .event = "ecommerceactiontype *ecommerceaction*.type eventname event"},
    {.name = "Segment",
     .signature = "anonymousid type",
     .visitor = "anonymousid",
     .user = "userid",
     .item = "properties.productid properties.products.productid,"
             "properties.sku properties.products.sku",
     .time = "timestamp,originaltimestamp,sentat,receivedat",
     .event = "event type"},
    {.name = "Shopify's pixel",
     .signature = "clientid name data.*",
     .visitor = "clientid",
     .item = "data.productvariant.sku data.cartline.merchandise.sku "
             "data.checkout.lineitems.variant.sku,data.*.product.id",
     .time = "timestamp",
     .event = "name",
     .quantity = "data.cartline.quantity data.checkout.lineitems.quantity",
     .attributes = {"data.*.product.title", "data.*.product.type", "data.*.product.vendor",
                    "data.productvariant.price.amount data.*.merchandise.price.amount "
                    "data.*.variant.price.amount"}},
    {.name = "Algolia",
     .signature = "*usertoken *objectids",
     .visitor = "usertoken *.usertoken",
     .user = "*authenticatedusertoken",
     .item = "*objectids",
     .event = "*eventsubtype *eventtype",
     .quantity = "*objectdata.quantity",
     .attributes = {"", "", "", "*objectdata.price"}},
});

}  // namespace spare
