#include "data/formats/csv_header.h"

#include <algorithm>
#include <functional>

#include "absl/strings/str_cat.h"
#include "core/status.h"
#include "core/text.h"
#include "data/formats/csv_values.h"
#include "data/formats/times.h"

namespace spare {
namespace {

constexpr std::string_view kSeparators = ",\t;|";
constexpr size_t kSearchLines = 50;

std::vector<std::string> SplitLine(std::string_view line, char separator) {
  if (std::ranges::count(line, separator) >= kMaxColumns) return {};
  arrow::csv::BlockParser parser(ParseOptions(separator), /*num_cols=*/-1, /*first_row=*/-1,
                                 /*max_num_rows=*/1);
  uint32_t used = 0;
  if (!parser.ParseFinal(line, &used).ok()) return {};
  const std::vector<std::string_view> values = Values(parser);
  return {values.begin(), values.end()};
}

std::vector<Line> TopLines(std::string_view text) {
  std::vector<Line> lines;
  for (Line line = FirstLine(text); line.length > 0 && lines.size() < kSearchLines;
       line = FirstLine(text)) {
    lines.push_back(line);
    text.remove_prefix(line.length);
  }
  return lines;
}

size_t CountOfWidth(std::span<const Line> lines, char separator, size_t width) {
  return std::ranges::count_if(
      lines, [&](const Line& line) { return SplitLine(line.text, separator).size() == width; });
}

// Also returns how many of its names the sink knows.
std::pair<CsvHeader, int> BestLine(std::span<const Line> lines, std::string_view separators,
                                   const RowSink& sink) {
  CsvHeader header;
  std::pair<int, ptrdiff_t> best = {0, 0};
  for (size_t line = 0, end = 0; line < lines.size(); ++line) {
    end += lines[line].length;
    for (const char separator : separators) {
      std::vector<std::string> names = SplitLine(lines[line].text, separator);
      const std::pair score(sink.Recognised(names),
                            std::ranges::count_if(names, std::not_fn(&std::string::empty)));
      if (score <= best) continue;
      best = score;
      header = {separator, std::move(names), end, line + 1};
    }
  }
  return {header, best.first};
}

absl::StatusOr<CsvHeader> WithColumns(std::span<const Line> lines,
                                      std::span<const std::string> columns) {
  const std::string separators = absl::StrCat(kSeparators, " ");
  const auto fitting = [&](char separator) {
    return CountOfWidth(lines, separator, columns.size());
  };
  const char separator = std::ranges::max(separators, {}, fitting);
  if (fitting(separator) > 0) return CsvHeader{separator, {columns.begin(), columns.end()}};
  return BadInput("--header names ", columns.size(),
                  " columns, but no separator gives that many values in a row such as ",
                  Quoted(lines.empty() ? "" : lines.back().text));
}

}  // namespace

absl::StatusOr<CsvHeader> FindHeader(std::string_view text, std::span<const std::string> given,
                                     const RowSink& sink) {
  const std::vector<Line> lines = TopLines(text);
  if (!given.empty()) return WithColumns(lines, given);
  auto [header, known] = BestLine(lines, kSeparators, sink);
  if (header.columns.empty())
    return BadInput("there is no header row of up to ", kMaxColumns, " columns at the top");
  const auto is_number = [](const auto& name) {
    return ParseEventTime(name, "") != TimeReadings();
  };
  if (known < 2 && std::ranges::any_of(header.columns, is_number)) {
    header.doubt = BadInput("there seems to be no header row, since line ", header.lines, " is ",
                            Quoted(lines[header.lines - 1].text), "; ", sink.HeaderAdvice());
  }
  if (known > 0) return header;

  // Titles have spaces too, so a space is the separator only if nothing else works.
  const auto [spaced, known_if_spaced] = BestLine(lines, " ", sink);
  const std::span<const Line> below = std::span(lines).subspan(spaced.lines);
  if (known_if_spaced > known && 2 * CountOfWidth(below, ' ', spaced.columns.size()) > below.size())
    return spaced;
  SPARE_RETURN_IF_ERROR(header.doubt);
  if (header.columns.size() > 1) return header;
  return BadInput("found no separator in ", Quoted(lines[header.lines - 1].text),
                  "; it must be a comma, a tab, a semicolon, a bar or a single space");
}

}  // namespace spare
