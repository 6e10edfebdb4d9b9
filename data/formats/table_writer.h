#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "absl/status/statusor.h"

namespace spare {

// Writes CSV, JSON Lines or Parquet, as the file's name says. The file appears only when it is
// whole. In CSV, a text that a spreadsheet would run as a formula gets an apostrophe before it.
class TableWriter {
 public:
  using Value = std::variant<std::string_view, int32_t, float>;

  struct Column {
    std::string name;
    Value like;  // Only its type matters.
  };

  static absl::StatusOr<std::unique_ptr<TableWriter>> Open(const std::string& path,
                                                           std::span<const Column> columns);
  virtual ~TableWriter() = default;

  // `row` has a value of each column's type.
  virtual absl::Status Add(std::span<const Value> row) = 0;
  virtual absl::Status Finish() = 0;
};

}  // namespace spare
