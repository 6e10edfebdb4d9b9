#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "data/text_file.h"

namespace spare {

// A file of rows separated by commas, tabs, semicolons or bars, under a header.
// Every value is text, so `007`, `1e5` and `NA` stay as they are.
class Table {
 public:
  using Row = std::span<const std::string_view>;

  // Takes as the header the line near the top, and the separator, for which `recognised` counts the
  // most column names. So titles and empty rows above it are passed over.
  static absl::StatusOr<Table> Open(
      const std::string& path, absl::FunctionRef<int(std::span<const std::string>)> recognised);

  std::span<const std::string> columns() const { return columns_; }
  const TextFile& file() const { return file_; }

  // Calls `visit` for each row that is not empty, with a value for each column and no spaces around
  // unquoted ones. Stops at the first error, adding the file and line to it.
  absl::Status ForEachRow(absl::FunctionRef<absl::Status(Row)> visit);

 private:
  explicit Table(TextFile file) : file_(std::move(file)) {}

  // Returns how many bytes of the file's text it used.
  absl::StatusOr<size_t> VisitBlock(absl::FunctionRef<absl::Status(Row)> visit);
  absl::Status CheckLineBreaks(Row row);

  TextFile file_;
  char separator_ = ',';
  std::vector<std::string> columns_;
  size_t line_ = 1;  // The line on which the unconsumed text begins.
};

}  // namespace spare
