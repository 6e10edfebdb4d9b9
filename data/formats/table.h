#pragma once

#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "data/formats/input.h"
#include "data/formats/text_file.h"

// Tables in any format. Every value is text, so `007`, `1e5` and `NA` stay as they are, and a
// missing value is empty.
namespace spare {

inline constexpr size_t kMaxColumns = 10000;

// Receives a table. An error from any of its methods stops the reading.
class RowSink {
 public:
  using Row = std::span<const std::string_view>;

  virtual ~RowSink() = default;

  // How many of the names it would use, which tells a header from a title above it.
  virtual int Recognised(std::span<const std::string> columns) const = 0;

  // Comes before any row, and again if further columns appear.
  virtual absl::Status SetColumns(std::span<const std::string> columns) = 0;

  // The values of other columns may be left empty.
  virtual bool Wants(size_t /*column*/) const { return true; }

  // If so, a reader that leaves values out adds one more at the end of each row: a hash of them.
  virtual bool ComparesRows() const { return false; }

  // May come a few rows ahead of Add, so that memory can be fetched meanwhile.
  virtual void Expect(Row /*row*/) const {}

  // `row` has a value for each column.
  virtual absl::Status Add(Row row, const Place& place) = 0;

  // `reason` is a literal, and `detail` is printable.
  virtual absl::Status AddUnreadable(std::string_view reason, std::string_view detail,
                                     const Place& place) = 0;
};

// Tells the format from the contents.
absl::Status ReadTable(const std::string& path, const std::string& encoding, RowSink& sink);

// Rows separated by commas, tabs, semicolons or bars, under a header that is near the top.
absl::Status ReadCsv(TextFile& file, RowSink& sink);

// An object on each line. A nested value's column is its path, as in "product.id". A list of
// objects gives a row for each, and any other list gives one value, joined as several values are.
absl::Status ReadJsonLines(TextFile& file, RowSink& sink);

// A product feed in RSS or Atom. Each <item> or <entry> is a row, and the elements in it are its
// columns.
absl::Status ReadXml(TextFile& file, RowSink& sink);

absl::Status ReadParquet(const std::string& path, const Input& input, RowSink& sink);

}  // namespace spare
