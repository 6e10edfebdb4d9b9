#pragma once

#include <string>

#include "cli/output/output.h"
#include "data/feeds/item_file.h"

namespace spare {

// What the reader understood of an item file, for a terminal and for a program.
std::string SummaryText(const CatalogSnapshot& snapshot, const FeedAccount& account);
Json SummaryJson(const CatalogSnapshot& snapshot, const FeedAccount& account);

}  // namespace spare
