#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "data/feeds/feed_table.h"

// How an item file says whether an item can be bought. docs/feeds.md has the rules.
namespace spare {

struct Stock {
  // An explicit status beats a count. Nothing if there is neither.
  std::optional<bool> InStock() const { return status ? status : count; }

  // Takes in another row of the same item, such as that of another warehouse.
  void Add(const Stock& other);

  std::optional<bool> status;
  std::optional<bool> count;  // Whether there are any, or can be had by backorder.
  bool is_local = false;  // The status is that of one warehouse, so another can still have some.
  bool is_untracked = false;
  bool is_shown = false;  // Active or published, which says nothing of stock.
  bool is_hidden = false;
  bool is_hidden_alone = false;  // It is sold only as a variant.
};

bool IsStockColumn(std::string_view name);

class StockColumns {
 public:
  // `table` must outlive this.
  explicit StockColumns(const FeedTable& table);

  // A word that is not understood is an error in a column that can mean nothing else, and is
  // otherwise noted.
  absl::StatusOr<Stock> Read(size_t row);

  // Whether the column holds only a yes or a no, and so is no attribute.
  bool IsFlag(size_t column) const;

  std::vector<std::string> names() const;
  std::vector<std::string> notes() const;

 private:
  struct Column {
    size_t place;
    uint8_t kind;
    std::string unknown;  // An example of what was not understood.
  };

  const FeedTable& table_;
  std::vector<Column> columns_;
  bool has_sources_;  // As in Magento, where a status of 0 is that of one source of stock.
  bool has_warehouses_;
};

}  // namespace spare
