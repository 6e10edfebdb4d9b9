#pragma once

#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace spare {

// What a column is needed for, and how to find it.
struct ColumnRole {
  std::string_view what;
  std::string_view flag;  // Names the column outright.

  // The usual names in lower case, without spaces or punctuation. Each entry is a list of equally
  // good names, separated by spaces; earlier entries are better.
  std::span<const std::string_view> names;
};

extern const ColumnRole kSessionRole;
extern const ColumnRole kItemRole;
extern const ColumnRole kTimeRole;
extern const ColumnRole kOrderRole;
extern const ColumnRole kItemFileIdRole;

// Whether any of `columns` could serve. `given` is the value of the role's flag, or empty.
bool HasColumn(std::span<const std::string> columns, const ColumnRole& role,
               std::string_view given);

// The place of the best column. None, or two equally good, is an error that lists the columns.
absl::StatusOr<size_t> FindColumn(std::span<const std::string> columns, const ColumnRole& role,
                                  std::string_view given);

}  // namespace spare
