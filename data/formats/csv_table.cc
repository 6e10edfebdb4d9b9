#include <algorithm>
#include <cstdint>
#include <deque>
#include <memory>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "core/read_ahead.h"
#include "core/status.h"
#include "core/text.h"
#include "data/formats/csv_header.h"
#include "data/formats/csv_values.h"
#include "data/formats/table.h"

namespace spare {
namespace {

constexpr size_t kRowsAhead = 8;
constexpr size_t kValuesInBlock = size_t{1} << 15;

// Rows that were parsed together. They do not refer to the file's text.
struct Block {
  struct Row {
    uint32_t place;  // In `values`, or in `misfits` for a row of another width than the header's.
    bool fits;
    size_t line;
  };

  std::unique_ptr<arrow::csv::BlockParser> parser;  // Holds the values.
  std::vector<std::string_view> values;
  std::vector<std::string> misfits;  // What is wrong with each.
  std::vector<Row> rows;
  absl::Status status;  // Of what follows the rows.
};

class BlockReader {
 public:
  BlockReader(TextFile& file, const CsvHeader& header)
      : file_(file),
        place_{file.name(), header.lines + 1},
        separator_(header.separator),
        columns_(header.columns) {}

  // Returns nothing at the end of the file, and after a block that failed.
  std::optional<Block> Next() {
    if (ended_) return std::nullopt;
    Block block;
    block.status = Fill(block);
    ended_ |= !block.status.ok();
    return block;
  }

 private:
  struct Misfit {
    int64_t place;  // Among all of the block's rows.
    int32_t width;
    std::string text;
  };

  absl::Status Fill(Block& block) {
    while (true) {
      SPARE_ASSIGN_OR_RETURN(const size_t used, Parse(block));
      file_.Consume(used);
      if (used > 0) return absl::OkStatus();
      if (file_.text().size() > TextFile::kMaxLineBytes)
        return place_.Error("the row is longer than 16 MiB; is a quote not closed?");
      SPARE_ASSIGN_OR_RETURN(const bool more, file_.ReadMore(place_.number));
      ended_ = !more;
      if (ended_)
        return file_.text().empty() ? absl::OkStatus() : place_.Error("a quote is not closed");
    }
  }

  // Returns how many bytes of the file's text it used.
  absl::StatusOr<size_t> Parse(Block& block) {
    std::deque<Misfit> misfits;
    arrow::csv::ParseOptions options = ParseOptions(separator_);
    options.invalid_row_handler = [&](const arrow::csv::InvalidRow& row) {
      misfits.push_back({row.number, row.actual_columns, std::string(row.text)});
      return arrow::csv::InvalidRowResult::Skip;
    };
    const size_t width = columns_.size();
    block.parser = std::make_unique<arrow::csv::BlockParser>(
        options, static_cast<int32_t>(width), /*first_row=*/0,
        static_cast<int32_t>(kValuesInBlock / width + 1));
    uint32_t used = 0;
    if (const arrow::Status status = block.parser->Parse(file_.text(), &used); !status.ok())
      return place_.Error(Printable(status.message()));
    const bool has_quotes = absl::StrContains(file_.text().substr(0, used), '"');

    block.values = Values(*block.parser);
    block.rows.reserve(block.parser->num_rows());
    RowSink::Row rest = block.values;
    for (int64_t place = 0; !rest.empty() || !misfits.empty(); ++place, ++place_.number) {
      if (!misfits.empty() && (misfits.front().place <= place || rest.empty())) {
        SPARE_RETURN_IF_ERROR(AddMisfit(misfits.front(), block));
        misfits.pop_front();
        continue;
      }
      const RowSink::Row row = rest.first(width);
      rest = rest.subspan(width);
      // Joined files repeat their header.
      if (std::ranges::all_of(row, &std::string_view::empty) || std::ranges::equal(row, columns_))
        continue;
      const size_t line = place_.number;
      if (has_quotes) SPARE_RETURN_IF_ERROR(CheckLineBreaks(row, Place(place_)));
      block.rows.push_back({static_cast<uint32_t>(row.data() - block.values.data()), true, line});
    }
    return used;
  }

  absl::Status AddMisfit(const Misfit& misfit, Block& block) const {
    if (misfit.text.find_first_not_of(std::string{separator_, ' ', '\t', '"'}) == std::string::npos)
      return absl::OkStatus();
    if (misfit.text.find_first_of("\r\n") != std::string::npos)
      return place_.Error("a row of the wrong width spans several lines; is a quote not closed?");
    block.rows.push_back({static_cast<uint32_t>(block.misfits.size()), false, place_.number});
    block.misfits.push_back(
        absl::StrCat(misfit.width, " where the header has ", columns_.size(),
                     absl::StrContains(misfit.text, "\\\"")
                         ? "; it has a backslash before a quote, but CSV doubles a quote, as Spark "
                           "does with the option escape='\"'"
                         : ""));
    return absl::OkStatus();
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
  Place place_;  // Where the unconsumed text begins.
  char separator_;
  const std::vector<std::string>& columns_;
  bool ended_ = false;
};

absl::Status AddRows(const Block& block, size_t width, std::string_view file, RowSink& sink) {
  const RowSink::Row values = block.values;
  for (const auto [place, fits, line] : block.rows) {
    if (fits && place + (kRowsAhead + 1) * width <= values.size())
      sink.Expect(values.subspan(place + kRowsAhead * width, width));
    SPARE_RETURN_IF_ERROR(fits ? sink.Add(values.subspan(place, width), {file, line})
                               : sink.AddUnreadable("the wrong number of values",
                                                    block.misfits[place], {file, line}));
  }
  return block.status;
}

}  // namespace

absl::Status ReadCsv(TextFile& file, const TableOptions& options, RowSink& sink) {
  const absl::StatusOr<CsvHeader> header = FindHeader(file.text(), options.header, sink);
  SPARE_RETURN_IF_ERROR(WithContext(header.status(), file.name()));
  if (const absl::Status status = sink.SetColumns(header->columns); !status.ok())
    return WithContext(header->doubt.ok() ? status : header->doubt, file.name());
  file.Consume(header->bytes);
  BlockReader reader(file, *header);
  ReadAhead<Block> blocks([&] { return reader.Next(); }, options.threads > 1);
  while (const std::optional<Block> block = blocks.Next())
    SPARE_RETURN_IF_ERROR(AddRows(*block, header->columns.size(), file.name(), sink));
  return absl::OkStatus();
}

}  // namespace spare
