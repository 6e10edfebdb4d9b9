#pragma once

#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "cli/flags/flag.h"
#include "data/feeds/item_file.h"

namespace spare {

// The flags that say how to read an item file.
struct FeedFlags {
  std::vector<Flag> With(std::vector<Flag> others) {
    others.push_back({"--items-id-column", &id_column, "The item file's column of ids"});
    others.push_back({"--items-columns", &columns,
                      "The item file's attributes to load, as in name,price. By default, all but "
                      "cost, margin and the like"});
    return others;
  }

  ItemFileOptions Options(const std::string& encoding) const {
    ItemFileOptions options = {id_column, encoding};
    for (const std::string& list : columns) {
      for (const std::string_view name : absl::StrSplit(list, ',', absl::SkipWhitespace()))
        options.columns.emplace_back(absl::StripAsciiWhitespace(name));
    }
    return options;
  }

  std::string id_column;
  std::vector<std::string> columns;
};

}  // namespace spare
