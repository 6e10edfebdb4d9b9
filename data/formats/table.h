#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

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

  // What to tell a user whose file has no header.
  virtual std::string_view HeaderAdvice() const { return "add one"; }

  // Comes before any row, and again if further columns appear.
  virtual absl::Status SetColumns(std::span<const std::string> columns) = 0;

  // The values of other columns may be left empty.
  virtual bool Wants(size_t /*column*/) const { return true; }

  // A list whose elements name items gives a row for each.
  virtual bool NamesItem(size_t /*column*/) const { return false; }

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

struct TableOptions {
  std::string encoding;
  std::vector<std::string> header;  // The columns of CSV that has no header.
  int threads = 1;
};

// Tells the format from the contents. The sink is called on the caller's thread alone.
absl::Status ReadTable(const std::string& path, const TableOptions& options, RowSink& sink);

// Rows separated by commas, tabs, semicolons, bars or spaces, under a header that is near the top.
absl::Status ReadCsv(TextFile& file, const TableOptions& options, RowSink& sink);

// An object on each line. This and Parquet are flattened as NestedRows says.
absl::Status ReadJsonLines(TextFile& file, RowSink& sink);

// A product feed in RSS or Atom. Each <item> or <entry> is a row, and the elements in it are its
// columns.
absl::Status ReadXml(TextFile& file, RowSink& sink);

absl::Status ReadParquet(const std::string& path, const Input& input, RowSink& sink);

}  // namespace spare
