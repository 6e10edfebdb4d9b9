#include "data/feeds/feed_table.h"

#include <algorithm>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "core/status.h"
#include "core/text.h"
#include "data/formats/columns.h"
#include "data/formats/table.h"
#include "data/formats/values.h"
#include "storage/versions/files.h"

namespace spare {
namespace {

class TableSink : public RowSink {
 public:
  TableSink(const std::string& id_column, uint32_t file) : id_column_(id_column), file_(file) {}

  int Recognised(std::span<const std::string> columns) const override {
    if (!id_column_.empty())
      return BestColumns(columns, kItemFileIdRole, id_column_).empty() ? 0 : 1;
    if (!BestColumns(columns, kItemFileIdRole).empty()) return 2;
    return columns.size() > 1 && !IdCandidates(columns, "variantsku handle").empty() ? 1 : 0;
  }

  absl::Status SetColumns(std::span<const std::string> columns) override {
    table.columns.clear();
    for (const std::string& column : columns) {
      if (!IsUtf8(column)) return BadInput("the column ", Quoted(column), " is not named in UTF-8");
      table.columns.emplace_back(absl::StripPrefix(column, "g:"));
    }
    return absl::OkStatus();
  }

  absl::Status Add(Row row, const Place& place) override {
    cells_.clear();
    for (uint32_t column = 0; column < row.size(); ++column) {
      if (row[column].empty()) continue;
      cells_.push_back({column, static_cast<uint32_t>(row[column].size()), table.text.size()});
      table.text += row[column];
    }
    table.rows.Add(cells_);
    table.origins.push_back({file_, place.number, place.unit});
    return absl::OkStatus();
  }

  absl::Status AddUnreadable(std::string_view reason, std::string_view detail,
                             const Place& place) override {
    return place.Error(absl::StrCat(reason, ": ", detail));
  }

  FeedTable table;

 private:
  const std::string& id_column_;
  uint32_t file_;
  std::vector<FeedTable::Cell> cells_;
};

std::string DigestOf(const FeedTable& table) {
  const auto cells = std::as_bytes(std::span(table.rows.values()));
  std::string digests =
      Sha256(table.text) + Sha256({reinterpret_cast<const char*>(cells.data()), cells.size()});
  for (const std::string& column : table.columns) absl::StrAppend(&digests, "\n", column);
  return Sha256(digests);
}

// As in a log, a column of ids that all end in ".0" holds whole numbers.
void DropPointZeros(FeedTable& table) {
  std::vector<bool> is_whole(table.columns.size());
  for (size_t column = 0; column < is_whole.size(); ++column) {
    const std::string name = Simplified(WithoutType(table.columns[column]));
    is_whole[column] = name.ends_with("id") || name.starts_with("parent") ||
                       !BestColumns({&table.columns[column], 1}, kItemFileIdRole).empty();
  }
  for (const FeedTable::Cell& cell : table.rows.values()) {
    if (is_whole[cell.column] && WithoutPointZero(table.Text(cell)).size() == cell.size)
      is_whole[cell.column] = false;
  }
  auto [offsets, cells] = std::move(table.rows).Release();
  for (FeedTable::Cell& cell : cells) cell.size -= is_whole[cell.column] ? 2 : 0;
  table.rows = {std::move(offsets), std::move(cells)};
}

void Append(const FeedTable& more, FeedTable& table) {
  for (size_t row = 0; row < more.size(); ++row) {
    std::vector<FeedTable::Cell> cells(more.rows[row].begin(), more.rows[row].end());
    for (FeedTable::Cell& cell : cells) cell.offset += table.text.size();
    table.rows.Add(cells);
  }
  table.origins.insert(table.origins.end(), more.origins.begin(), more.origins.end());
  table.text += more.text;
}

}  // namespace

std::string_view FeedTable::At(size_t row, size_t column) const {
  if (column == kNoColumn) return "";
  const auto cell = std::ranges::lower_bound(rows[row], column, {}, &Cell::column);
  return cell != rows[row].end() && cell->column == column ? Text(*cell) : "";
}

std::vector<size_t> FeedTable::Find(std::string_view names) const {
  return names.empty() ? std::vector<size_t>() : BestColumns(columns, {.names = names}, "", "");
}

size_t FeedTable::First(std::string_view names) const {
  const std::vector<size_t> found = Find(names);
  return found.empty() ? kNoColumn : found.front();
}

std::vector<size_t> IdCandidates(std::span<const std::string> columns,
                                 std::string_view first_names) {
  std::vector<size_t> found;
  const std::string names = absl::StrCat(first_names, ",", kItemFileIdRole.names);
  for (const std::string_view group : absl::StrSplit(names, ',', absl::SkipEmpty())) {
    for (const size_t column : BestColumns(columns, {.names = group})) {
      if (std::ranges::count(found, column) == 0) found.push_back(column);
    }
  }
  if (!found.empty()) return found;
  for (size_t column = 0; column < columns.size(); ++column) {  // Such as "filmId" or "book_id".
    const std::vector<std::string> words = WordsOf(WithoutType(columns[column]));
    if (words.size() == 2 && words.back() == "id") found.push_back(column);
  }
  return found;
}

absl::StatusOr<FeedFiles> ReadFeedFiles(const std::string& path, const std::string& id_column,
                                        const std::string& encoding) {
  SPARE_ASSIGN_OR_RETURN(const std::vector<std::string> paths, ListFiles({&path, 1}));
  FeedFiles feed;
  const auto read = [&](const std::string& file) {
    SPARE_ASSIGN_OR_RETURN(const absl::Time time, SavedAt(file));
    TableSink sink(id_column, feed.files.size());
    SPARE_RETURN_IF_ERROR(ReadTable(file, {encoding}, sink));
    feed.names.push_back(file == "-" ? "standard input" : Printable(file));
    // Some build systems date all their files 0, which stands for "never" here.
    feed.files.push_back({DigestOf(sink.table),
                          std::max<int64_t>(absl::ToUnixNanos(std::min(time, absl::Now())), 1)});
    DropPointZeros(sink.table);
    const auto same = std::ranges::find(feed.tables, sink.table.columns, &FeedTable::columns);
    same == feed.tables.end() ? feed.tables.push_back(std::move(sink.table))
                              : Append(sink.table, *same);
    return absl::OkStatus();
  };
  SPARE_RETURN_IF_ERROR(ReadEach(paths, read).status());
  return feed;
}

}  // namespace spare
