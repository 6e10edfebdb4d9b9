#pragma once

#include <string_view>

#include "core/catalog_snapshot.h"

namespace spare {

// The well-known name of one of a file's own attributes, such as "brand" for "Vendor"; or else
// `own`.
inline std::string_view WellKnownName(const CatalogSnapshot& snapshot, std::string_view own) {
  for (const auto& [usual, name] : snapshot.aliases) {
    if (name == own) return usual;
  }
  return own;
}

}  // namespace spare
