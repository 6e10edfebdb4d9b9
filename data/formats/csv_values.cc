#include "data/formats/csv_values.h"

#include <algorithm>

#include "absl/strings/ascii.h"

namespace spare {

arrow::csv::ParseOptions ParseOptions(char separator) {
  arrow::csv::ParseOptions options;
  options.delimiter = separator;
  options.ignore_empty_lines = false;  // So that rows can be counted as lines.
  return options;
}

std::vector<std::string_view> Values(const arrow::csv::BlockParser& parser) {
  const size_t width = std::max(parser.num_cols(), 0);
  std::vector<std::string_view> values(parser.num_rows() * width);
  for (size_t column = 0; column < width; ++column) {
    size_t place = column;
    const auto keep = [&](const uint8_t* data, uint32_t size, bool quoted) {
      std::string_view value(reinterpret_cast<const char*>(data), size);
      if (!quoted && size > 0 && (data[0] <= ' ' || data[size - 1] <= ' '))
        value = absl::StripAsciiWhitespace(value);
      // After a space, the parser takes quotes as text.
      if (!quoted && value.size() > 1 && value.front() == '"' && value.back() == '"') {
        value = value.substr(1, value.size() - 2);
      }
      values[place] = value;
      place += width;
      return arrow::Status::OK();
    };
    std::ignore = parser.VisitColumn(static_cast<int32_t>(column), keep);
  }
  return values;
}

}  // namespace spare
