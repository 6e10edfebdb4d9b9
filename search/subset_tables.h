#pragma once

#include <deque>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "core/item_set.h"
#include "search/quantised_table.h"

namespace spare {

// The rows of a table that one filter allows, side by side.
struct SubsetTable {
  ItemSet set;
  std::vector<ItemIndex> items;  // By row.
  QuantisedTable table;
};

// Keeps such tables for the narrow filters that come again and again, so that a scan under one
// reads only what it allows. They are found by their items, and so outlast changes of stock.
// Together they are no larger than the whole table. Safe to call from several threads.
class SubsetTables {
 public:
  // `whole` has the first `items` items, and must outlive this.
  SubsetTables(const QuantisedTable& whole, size_t items) : whole_(whole), items_(items) {}

  // A table that has all but a few of `allowed`, and not many others. `missing` gets those few.
  // Null if the filter is too wide to gain from one, or has not been seen before.
  std::shared_ptr<const SubsetTable> For(const ItemSet& allowed, std::vector<ItemIndex>& missing);

 private:
  bool Fits(const SubsetTable& subset, const ItemSet& allowed,
            std::vector<ItemIndex>& missing) const;

  const QuantisedTable& whole_;
  size_t items_;

  std::mutex mutex_;
  std::list<std::shared_ptr<const SubsetTable>> tables_;  // The most recently used first.
  std::deque<size_t> seen_;                               // Hashes of recent filters without one.
};

}  // namespace spare
