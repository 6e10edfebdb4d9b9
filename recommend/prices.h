#pragma once

#include <cmath>
#include <optional>

#include "catalog/attribute_column.h"
#include "data/formats/values.h"

namespace spare {

// The logarithm of an item's price, if it has one above 0.
inline std::optional<float> LogPrice(const AttributeColumn& prices, ItemIndex item) {
  const double price = CertainNumber(prices.Text(item)).value_or(0);
  return price > 0 ? std::optional(static_cast<float>(std::log(price))) : std::nullopt;
}

}  // namespace spare
