#pragma once

#include "models/content_table.h"
#include "models/shop/order_log.h"
#include "models/shop_artifacts.h"

namespace spare {

// Counts the oldest `sessions` of the log, which hold an order. There is a row of statistics for
// each of `items`, which `content` describes unless it is empty. May throw, as LibTorch does.
ShopTables CountShop(const OrderLog& log, size_t sessions, const ContentTable& content,
                     size_t items, int threads);

}  // namespace spare
