// Tables with one attribute of one item in each row, as RetailRocket and Dressipi publish theirs.

#include <algorithm>
#include <numeric>
#include <tuple>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/status.h"
#include "core/text.h"
#include "data/feeds/feed_table.h"
#include "data/feeds/layouts.h"
#include "data/feeds/stock.h"
#include "data/formats/columns.h"
#include "data/formats/times.h"

namespace spare {
namespace {

constexpr size_t kMostAttributes = 1000;
constexpr size_t kMostCells = 20'000'000;  // Items times attributes.

struct Entry {
  ItemIndex item;
  ItemIndex attribute;
  int64_t time;
  size_t row;
  size_t column;  // Of the value.
};

// The first order of day, month and year that all times allow. Only the order of times matters.
absl::Status ReadTimes(const FeedTable& table, size_t column, std::span<Entry> entries) {
  std::string_view unreadable;
  for (size_t order = 0; order < TimeReadings().size(); ++order) {
    const auto read = [&](Entry& entry) {
      const std::optional<int64_t> time =
          ParseEventTime(unreadable = table.At(entry.row, column), "")[order];
      entry.time = time.value_or(0);
      return time.has_value();
    };
    if (std::ranges::all_of(entries, read)) return absl::OkStatus();
  }
  return BadInput("cannot read ", Quoted(unreadable), " in the column ",
                  Quoted(table.columns[column]), " as a time");
}

// For each attribute its new column, or 0 if it is left out.
std::vector<uint32_t> ChooseColumns(const Catalog& attributes, std::span<const Entry> entries,
                                    std::span<const std::string> wanted, size_t most,
                                    std::vector<std::string>& columns) {
  std::vector<size_t> counts(attributes.size());
  for (const Entry& entry : entries) ++counts[entry.attribute];
  std::vector<ItemIndex> order(attributes.size());
  std::iota(order.begin(), order.end(), 0);
  for (const ItemIndex attribute : order) {
    const std::string& name = attributes.id(attribute);
    if (IsStockColumn(name) || std::ranges::any_of(wanted, [&](auto& given) {
          return absl::EqualsIgnoreCase(given, name);
        }))
      counts[attribute] = SIZE_MAX;
  }
  std::ranges::stable_sort(order, std::greater(),
                           [&](ItemIndex attribute) { return counts[attribute]; });
  std::vector<uint32_t> places(attributes.size());
  for (const ItemIndex attribute : order) {
    if (columns.size() > most && counts[attribute] != SIZE_MAX) break;
    places[attribute] = columns.size();
    columns.push_back(attributes.id(attribute));
  }
  return places;
}

// Returns whether one of `columns` has ids that repeat, as they do in the long form.
bool PutRepeatedIdFirst(const FeedTable& table, std::vector<size_t>& columns) {
  const std::vector<size_t> candidates = IdCandidates(table.columns, "");
  const auto id =
      candidates.size() == 1 ? std::ranges::find(columns, candidates[0]) : columns.end();
  if (id == columns.end()) return false;
  std::iter_swap(columns.begin(), id);
  absl::flat_hash_set<std::string_view> seen;
  for (size_t row = 0; row < table.size(); ++row) {
    const std::string_view text = table.At(row, columns[0]);
    if (!text.empty() && !seen.insert(text).second) return true;
  }
  return false;
}

}  // namespace

absl::StatusOr<bool> WidenLongForm(std::span<const std::string> wanted, FeedTable& table,
                                   size_t& left_out) {
  const std::vector<size_t> names = table.Find(kLongFormNames);
  const std::vector<size_t> values = table.Find(kLongFormValues);
  const std::vector<size_t> times = table.Find(kTimeRole.names);
  std::vector<size_t> others;
  for (size_t column = 0; column < table.columns.size(); ++column) {
    const auto has = [&](const auto& found) { return std::ranges::count(found, column) > 0; };
    if (!table.columns[column].empty() && !has(names) && !has(values) && !has(times))
      others.push_back(column);
  }
  if (names.size() != 1 || values.size() != 1 || others.empty()) return false;
  if (others.size() > 1 && !PutRepeatedIdFirst(table, others)) return false;

  Catalog items;
  Catalog attributes;
  absl::flat_hash_map<std::string, ItemIndex> by_name;  // In lower case.
  std::vector<Entry> entries;
  const std::string& id_name = table.columns[others[0]];
  const auto add_entry = [&](size_t row, std::string_view name, size_t column) {
    const std::string_view id = table.At(row, others[0]);
    if (id.empty() || name.empty() || name == id_name) return;
    const auto [attribute, is_new] = by_name.try_emplace(absl::AsciiStrToLower(name));
    if (is_new) attribute->second = attributes.Intern(name);
    entries.push_back({items.Intern(id), attribute->second, 0, row, column});
  };
  for (size_t row = 0; row < table.size(); ++row) {
    add_entry(row, table.At(row, names[0]), values[0]);
    for (const size_t column : std::span(others).subspan(1)) {
      if (!table.At(row, column).empty()) add_entry(row, table.columns[column], column);
    }
  }
  if (!times.empty()) SPARE_RETURN_IF_ERROR(ReadTimes(table, times[0], entries));
  FeedTable wide = {.columns = {id_name}};
  const size_t most = std::clamp<size_t>(kMostCells / (items.size() + 1), 10, kMostAttributes);
  const std::vector<uint32_t> places =
      ChooseColumns(attributes, entries, wanted, most, wide.columns);
  left_out += std::ranges::count(places, 0);
  std::ranges::sort(entries, {}, [&](const Entry& entry) {
    return std::tuple(entry.item, places[entry.attribute], ~entry.time, entry.row);
  });

  std::vector<FeedTable::Cell> cells;
  const auto add = [&](uint32_t column, std::string_view text) {
    if (text.empty()) return;
    const bool continues = !cells.empty() && cells.back().column == column;
    if (!continues) cells.push_back({column, 0, wide.text.size()});
    if (continues) wide.text += Catalog::kValueSeparator;
    wide.text += text;
    cells.back().size = wide.text.size() - cells.back().offset;
  };
  for (auto next = entries.begin(); next != entries.end();) {
    cells.clear();
    add(0, items.id(next->item));
    wide.origins.push_back(table.origins[next->row]);
    for (auto newest = next; next != entries.end() && next->item == newest->item; ++next) {
      if (next->attribute != newest->attribute) newest = next;
      const std::string_view value = table.At(next->row, next->column);
      if (places[next->attribute] != 0 && next->time == newest->time &&
          (next == newest || value != table.At(newest->row, newest->column)))
        add(places[next->attribute], value);
    }
    wide.rows.Add(cells);
  }
  table = std::move(wide);
  return true;
}

}  // namespace spare
