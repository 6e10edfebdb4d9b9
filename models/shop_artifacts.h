#pragma once

#include <cstdint>
#include <vector>

#include "core/rows.h"
#include "graph/item_graph.h"

namespace spare {

// What stands for an order in a log: the best kind of event that it has enough of.
enum class OrderKind : uint8_t { kPurchases, kCarts, kSessions };

// How items go together in one kind of set, such as orders.
struct Relation {
  ItemGraph graph;

  // For each item, its largest weights in EASE (Steck 2019), a linear model of a set's other items.
  // Unlike counts, these discount items that say the same thing.
  Rows<ScoredItem> weights;
};

// What a log's orders say about one item. recommend/version_io.cc names the fields too.
struct OrderStatistics {
  float orders;
  float sessions;

  // The logarithm of its share of the orders: of all, and with half-lives of 60, 10 and 2 days.
  float log_share;
  float log_season_share;
  float log_recent_share;
  float log_latest_share;

  // The same, of the sessions.
  float log_season_views;
  float log_latest_views;

  float reorder_rate;    // The share of its customers who bought it again.
  float log_order_size;  // The mean, over its orders.
  float log_days_known;
  float log_days_unsold;
  int32_t category;  // From 1, or 0 for none.
};

// All that the shop's strategies count from a log. It is empty for a log without orders.
struct ShopTables {
  OrderKind order_kind = OrderKind::kSessions;
  bool has_only_orders = false;  // Then nothing was viewed together.
  Relation bought;
  Relation viewed;
  std::vector<OrderStatistics> items;

  // Each item's terms of content, such as the word "tent". The score is the logarithm of how much
  // likelier than by chance two items with the term are to share an order. Few people buy two
  // tents, and many buy two flavours of one yoghurt.
  Rows<ScoredItem> term_lifts;
  Ranking best_sellers;
};

}  // namespace spare
