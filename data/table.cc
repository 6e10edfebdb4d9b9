#include "data/table.h"

#include <algorithm>
#include <cstdint>
#include <deque>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "arrow/csv/options.h"
#include "arrow/csv/parser.h"
#include "core/status.h"
#include "core/text.h"

namespace spare {
namespace {

constexpr std::string_view kSeparators = ",\t;|";
constexpr size_t kHeaderSearchLines = 50;
constexpr size_t kMaxColumns = 10000;
constexpr size_t kValuesInBlock = size_t{1} << 16;

arrow::csv::ParseOptions ParseOptions(char separator) {
  arrow::csv::ParseOptions options;
  options.delimiter = separator;
  options.ignore_empty_lines = false;  // So that rows can be counted as lines.
  return options;
}

// The parsed values, row after row.
std::vector<std::string_view> Values(const arrow::csv::BlockParser& parser) {
  const size_t width = std::max(parser.num_cols(), 0);
  std::vector<std::string_view> values(parser.num_rows() * width);
  for (size_t column = 0; column < width; ++column) {
    size_t place = column;
    const auto keep = [&](const uint8_t* data, uint32_t size, bool quoted) {
      std::string_view value(reinterpret_cast<const char*>(data), size);
      if (!quoted) value = absl::StripAsciiWhitespace(value);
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

std::vector<std::string> SplitLine(std::string_view line, char separator) {
  if (std::ranges::count(line, separator) >= kMaxColumns) return {};
  arrow::csv::BlockParser parser(ParseOptions(separator), /*num_cols=*/-1, /*first_row=*/-1,
                                 /*max_num_rows=*/1);
  uint32_t used = 0;
  if (!parser.ParseFinal(line, &used).ok()) return {};
  const std::vector<std::string_view> values = Values(parser);
  return {values.begin(), values.end()};
}

}  // namespace

absl::StatusOr<Table> Table::Open(const std::string& path,
                                  absl::FunctionRef<int(std::span<const std::string>)> recognised) {
  SPARE_ASSIGN_OR_RETURN(TextFile file, TextFile::Open(path));
  Table table(std::move(file));
  const std::string_view text = table.file_.text();
  std::pair<int, ptrdiff_t> best = {0, 0};
  size_t header_end = 0;
  for (size_t line = 1, begin = 0; line <= kHeaderSearchLines; ++line) {
    const Line next = FirstLine(text.substr(begin));
    begin += next.length;
    for (const char separator : kSeparators) {
      std::vector<std::string> names = SplitLine(next.text, separator);
      const std::pair score(recognised(names),
                            std::ranges::count_if(names, std::not_fn(&std::string::empty)));
      if (score <= best) continue;
      best = score;
      header_end = begin;
      table.separator_ = separator;
      table.columns_ = std::move(names);
      table.line_ = line + 1;
    }
  }
  if (table.columns_.empty()) return table.file_.Error("there is no header row at the top");
  table.file_.Consume(header_end);
  return table;
}

absl::Status Table::ForEachRow(absl::FunctionRef<absl::Status(Row)> visit) {
  while (true) {
    SPARE_ASSIGN_OR_RETURN(const size_t used, VisitBlock(visit));
    file_.Consume(used);
    if (used > 0) continue;
    if (file_.text().size() > TextFile::kMaxLineBytes) {
      return file_.Error(line_, "the row is longer than 16 MiB; is a quote not closed?");
    }
    SPARE_ASSIGN_OR_RETURN(const bool more, file_.ReadMore());
    if (more) continue;
    return file_.text().empty() ? absl::OkStatus() : file_.Error(line_, "a quote is not closed");
  }
}

absl::StatusOr<size_t> Table::VisitBlock(absl::FunctionRef<absl::Status(Row)> visit) {
  // Rows of another width, by their place among all of the block's rows.
  struct Misfit {
    int64_t place;
    int32_t width;
    bool is_blank;
  };
  std::deque<Misfit> misfits;
  const std::string blank = {separator_, ' ', '\t', '"'};
  arrow::csv::ParseOptions options = ParseOptions(separator_);
  options.invalid_row_handler = [&](const arrow::csv::InvalidRow& row) {
    misfits.push_back({row.number, row.actual_columns,
                       row.text.find_first_not_of(blank) == std::string_view::npos});
    return arrow::csv::InvalidRowResult::Skip;
  };
  const size_t width = columns_.size();
  arrow::csv::BlockParser parser(options, static_cast<int32_t>(width), /*first_row=*/0,
                                 static_cast<int32_t>(kValuesInBlock / width));
  uint32_t used = 0;
  if (const arrow::Status status = parser.Parse(file_.text(), &used); !status.ok()) {
    return file_.Error(line_, Printable(status.message()));
  }

  const std::vector<std::string_view> values = Values(parser);
  Row rest = values;
  for (int64_t place = 0; !rest.empty() || !misfits.empty(); ++place, ++line_) {
    if (!misfits.empty() && (misfits.front().place <= place || rest.empty())) {
      if (!misfits.front().is_blank) {
        return file_.Error(line_, absl::StrCat("the row has ", misfits.front().width,
                                               " values, but the header has ", width));
      }
      misfits.pop_front();
      continue;
    }
    const Row row = rest.first(width);
    rest = rest.subspan(width);
    // Joined files repeat their header.
    if (std::ranges::all_of(row, &std::string_view::empty) || std::ranges::equal(row, columns_))
      continue;
    const size_t line = line_;
    absl::Status status = CheckLineBreaks(row);
    if (status.ok()) status = visit(row);
    if (!status.ok()) return file_.Error(line, status.message());
  }
  return used;
}

// A quoted value may span lines. But two stray quotes would make one value of the rows between
// them.
absl::Status Table::CheckLineBreaks(Row row) {
  for (const std::string_view value : row) {
    const size_t first_break = value.find('\n');
    if (first_break == std::string_view::npos) continue;
    for (const std::string_view line : absl::StrSplit(value.substr(first_break + 1), '\n')) {
      ++line_;
      const bool is_prose = absl::StrContains(line, std::string{separator_, ' '});
      if (!is_prose && std::ranges::count(line, separator_) + 1 == row.size()) {
        return BadInput("a quoted value holds what looks like another row, ", Quoted(line),
                        "; is a quote not closed?");
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace spare
