#pragma once

#include <array>
#include <string_view>

#include "core/catalog.h"
#include "models/shop/order_log.h"
#include "models/shop_artifacts.h"

namespace spare {

// The names of attributes that put products of one kind together, the finest first.
inline constexpr auto kCategoryNames = std::to_array<std::string_view>(
    {"subcategory", "sub_category", "aisle", "category", "product_type", "class", "department"});

// Counts the oldest `sessions` of the log, which hold an order. There is a row of statistics for
// each item of `catalog`. May throw, as LibTorch does.
ShopTables CountShop(const OrderLog& log, size_t sessions, const Catalog& catalog, int threads);

}  // namespace spare
