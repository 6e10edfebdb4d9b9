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
#include "data/formats/table.h"

namespace spare {
namespace {

constexpr std::string_view kSeparators = ",\t;|";
constexpr size_t kHeaderSearchLines = 50;
constexpr size_t kRowsAhead = 8;
constexpr size_t kValuesInBlock = size_t{1} << 14;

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

class CsvReader {
 public:
  CsvReader(TextFile& file, RowSink& sink) : file_(file), sink_(sink), place_{file.name(), 1} {}

  // Takes as the header the line near the top, and the separator, that give the most known names.
  absl::Status ReadHeader() {
    std::pair<int, ptrdiff_t> best = {0, 0};
    size_t header_end = 0;
    for (size_t line = 1, begin = 0; line <= kHeaderSearchLines; ++line) {
      const Line next = FirstLine(file_.text().substr(begin));
      begin += next.length;
      for (const char separator : kSeparators) {
        std::vector<std::string> names = SplitLine(next.text, separator);
        const std::pair score(sink_.Recognised(names),
                              std::ranges::count_if(names, std::not_fn(&std::string::empty)));
        if (score <= best) continue;
        best = score;
        header_end = begin;
        separator_ = separator;
        columns_ = std::move(names);
        place_.number = line + 1;
      }
    }
    if (columns_.empty())
      return file_.Error(
          absl::StrCat("there is no header row of up to ", kMaxColumns, " columns at the top"));
    file_.Consume(header_end);
    return WithContext(sink_.SetColumns(columns_), file_.name());
  }

  absl::Status ReadRows() {
    while (true) {
      SPARE_ASSIGN_OR_RETURN(const size_t used, ReadBlock());
      file_.Consume(used);
      if (used > 0) continue;
      if (file_.text().size() > TextFile::kMaxLineBytes) {
        return place_.Error("the row is longer than 16 MiB; is a quote not closed?");
      }
      SPARE_ASSIGN_OR_RETURN(const bool more, file_.ReadMore(place_.number));
      if (!more)
        return file_.text().empty() ? absl::OkStatus() : place_.Error("a quote is not closed");
    }
  }

 private:
  // A row of another width than the header's.
  struct Misfit {
    int64_t place;  // Among all of the block's rows.
    int32_t width;
    std::string text;
  };

  // Returns how many bytes of the file's text it used.
  absl::StatusOr<size_t> ReadBlock() {
    std::deque<Misfit> misfits;
    arrow::csv::ParseOptions options = ParseOptions(separator_);
    options.invalid_row_handler = [&](const arrow::csv::InvalidRow& row) {
      misfits.push_back({row.number, row.actual_columns, std::string(row.text)});
      return arrow::csv::InvalidRowResult::Skip;
    };
    const size_t width = columns_.size();
    arrow::csv::BlockParser parser(options, static_cast<int32_t>(width), /*first_row=*/0,
                                   static_cast<int32_t>(kValuesInBlock / width));
    uint32_t used = 0;
    if (const arrow::Status status = parser.Parse(file_.text(), &used); !status.ok()) {
      return place_.Error(Printable(status.message()));
    }
    const bool has_quotes = absl::StrContains(file_.text().substr(0, used), '"');

    const std::vector<std::string_view> values = Values(parser);
    RowSink::Row rest = values;
    for (int64_t place = 0; !rest.empty() || !misfits.empty(); ++place, ++place_.number) {
      if (!misfits.empty() && (misfits.front().place <= place || rest.empty())) {
        SPARE_RETURN_IF_ERROR(AddMisfit(misfits.front()));
        misfits.pop_front();
        continue;
      }
      const RowSink::Row row = rest.first(width);
      rest = rest.subspan(width);
      if (rest.size() > kRowsAhead * width) sink_.Expect(rest.subspan(kRowsAhead * width, width));
      // Joined files repeat their header.
      if (std::ranges::all_of(row, &std::string_view::empty) || std::ranges::equal(row, columns_))
        continue;
      const Place start = place_;
      if (has_quotes) SPARE_RETURN_IF_ERROR(CheckLineBreaks(row, start));
      SPARE_RETURN_IF_ERROR(sink_.Add(row, start));
    }
    return used;
  }

  absl::Status AddMisfit(const Misfit& misfit) {
    if (misfit.text.find_first_not_of(std::string{separator_, ' ', '\t', '"'}) == std::string::npos)
      return absl::OkStatus();
    if (misfit.text.find_first_of("\r\n") != std::string::npos) {
      return place_.Error("a row of the wrong width spans several lines; is a quote not closed?");
    }
    return sink_.AddUnreadable(
        "the wrong number of values",
        absl::StrCat(misfit.width, " where the header has ", columns_.size(),
                     absl::StrContains(misfit.text, "\\\"")
                         ? "; it has a backslash before a quote, but CSV doubles a quote, as Spark "
                           "does with the option escape='\"'"
                         : ""),
        place_);
  }

  // A quoted value may span lines. But two stray quotes would make one value of the rows between
  // them, whose last line then has as many values as its first lacked.
  absl::Status CheckLineBreaks(RowSink::Row row, const Place& start) {
    for (size_t column = 0; column < row.size(); ++column) {
      const char end = absl::StrContains(row[column], '\n') ? '\n' : '\r';
      if (!absl::StrContains(row[column], end)) continue;
      const std::vector<std::string_view> lines = absl::StrSplit(row[column], end);
      place_.number += lines.size() - 1;
      const auto separators = [&](std::string_view line) {
        return static_cast<size_t>(std::ranges::count(line, separator_));
      };
      const auto is_row = [&](std::string_view line) {
        return separators(line) + 1 == row.size() &&
               !absl::StrContains(line, std::string{separator_, ' '});
      };
      const bool ends_fit = separators(lines.front()) + column + 1 == row.size() &&
                            separators(lines.back()) == column;
      if (row.size() > 2 && (ends_fit || std::any_of(lines.begin() + 1, lines.end(), is_row))) {
        return start.Error(absl::StrCat("a quoted value holds what looks like another row, ",
                                        Quoted(lines[1]), "; is a quote not closed?"));
      }
    }
    return absl::OkStatus();
  }

  TextFile& file_;
  RowSink& sink_;
  Place place_;  // Where the unconsumed text begins.
  char separator_ = ',';
  std::vector<std::string> columns_;
};

}  // namespace

absl::Status ReadCsv(TextFile& file, RowSink& sink) {
  CsvReader reader(file, sink);
  SPARE_RETURN_IF_ERROR(reader.ReadHeader());
  return reader.ReadRows();
}

}  // namespace spare
