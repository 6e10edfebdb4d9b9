#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/catalog_snapshot.h"

namespace spare {

struct ItemFileOptions {
  std::string id_column;  // If empty, it is found by its usual names.
  std::string encoding;

  // The attributes to load. By default, all but the confidential ones.
  std::vector<std::string> columns;

  // Where several columns could hold the ids, the one with the most known ids is taken.
  std::function<bool(std::string_view)> is_known = [](auto) { return false; };

  // A file with the same rows as one of these keeps its date.
  std::vector<CatalogSnapshot::File> earlier_files;
};

// What was understood of an item file.
struct FeedAccount {
  std::string layout;
  std::string id_column;
  std::string parent_column;
  std::vector<std::string> stock_columns;
  std::vector<std::string> withheld;  // Attributes that were not loaded.
  std::vector<std::string> notes;
};

struct ItemFeed {
  CatalogSnapshot snapshot;
  FeedAccount account;

  // The items that it calls active or published, or whose stock is not tracked.
  ItemSet shown;
};

// Reads a file or a folder in any of the layouts of docs/feeds.md. One without items is an error.
absl::StatusOr<ItemFeed> ReadItemFeed(const std::string& path, const ItemFileOptions& options);

}  // namespace spare
