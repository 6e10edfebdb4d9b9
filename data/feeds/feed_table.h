#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/catalog_snapshot.h"
#include "core/rows.h"
#include "data/formats/input.h"

namespace spare {

// The rows of item files that have the same columns. They are kept whole, since the meaning of one
// can depend on later ones.
struct FeedTable {
  struct Cell {
    uint32_t column;
    uint32_t size;
    size_t offset;  // In `text`.
  };
  struct Origin {
    uint32_t file;  // Its place among all of the feed's files.
    size_t line;
    std::string_view unit;
  };

  static constexpr size_t kNoColumn = SIZE_MAX;

  size_t size() const { return rows.size(); }
  std::string_view Text(const Cell& cell) const {
    return std::string_view(text).substr(cell.offset, cell.size);
  }
  std::string_view At(size_t row, size_t column) const;  // Empty for kNoColumn.

  // The best columns with these names, which are written as in ColumnRole.
  std::vector<size_t> Find(std::string_view names) const;
  size_t First(std::string_view names) const;  // The first of them, or kNoColumn.

  std::vector<std::string> columns;
  Rows<Cell> rows;  // The cells that are not empty, by column.
  std::vector<Origin> origins;
  std::string text;
};

struct FeedFiles {
  std::vector<std::string> names;  // For messages.
  std::vector<CatalogSnapshot::File> files;
  std::vector<FeedTable> tables;
};

// `path` is a file or a folder. `id_column` is the value of its flag, or empty. An unreadable row
// is an error, since it would hide a product.
absl::StatusOr<FeedFiles> ReadFeedFiles(const std::string& path, const std::string& id_column,
                                        const std::string& encoding);

// The columns that could hold ids, the likeliest first.
std::vector<size_t> IdCandidates(std::span<const std::string> columns,
                                 std::string_view first_names);

// If the table has one attribute in each row, gives it a column for each instead, and returns true.
// With times, an attribute's newest value holds. To bound memory, rare attributes are left out of a
// large table, unless they are `wanted`; they are counted in `left_out`.
absl::StatusOr<bool> WidenLongForm(std::span<const std::string> wanted, FeedTable& table,
                                   size_t& left_out);

}  // namespace spare
