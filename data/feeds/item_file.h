#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "data/logs/event_log.h"

namespace spare {

struct ItemFileOptions {
  std::string id_column;  // If empty, it is found by its usual names.
  std::string encoding;
};

struct ItemFeed {
  Catalog items;
  ItemSet marked_available;  // Outright. An empty cell is in neither this nor items.unavailable().
  std::string id_column;
  absl::Time saved_at;  // Of its oldest file, and not in the future.
};

// Reads a table with an id column and any attributes. An unreadable row is an error, since it would
// hide a product.
absl::StatusOr<ItemFeed> ReadItemFeed(const std::string& path, const ItemFileOptions& options);

// Gives the log's items the attributes in such a table, over any that the log gave. Items that it
// lacks or marks as unavailable become so, and all others available.
//
// A table whose items account for under half of the log's events is an error, since its ids are
// then most likely of another kind.
absl::Status ReadItemFile(const std::string& path, const ItemFileOptions& options, EventLog& log);

}  // namespace spare
