#include "data/feeds/value_columns.h"

#include <algorithm>
#include <map>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/status.h"
#include "core/text.h"
#include "data/formats/columns.h"

namespace spare {
namespace {

using Pair = std::pair<std::string_view, std::string_view>;

// The well-known names of columns, by place.
std::map<size_t, std::string_view> WellKnown(const FeedTable& table, const FeedLayout& layout) {
  std::vector<Pair> choices;
  choices.reserve(layout.well_known.size() + kAttributeRoles.size() + kWellKnown.size());
  for (const std::string_view choice : layout.well_known)
    choices.emplace_back(absl::StrSplit(choice, '='));
  for (const ColumnRole& role : kAttributeRoles) choices.emplace_back(role.what, role.names);
  for (const std::string_view choice : kWellKnown)
    choices.emplace_back(absl::StrSplit(choice, '='));
  ItemSet filled;
  for (const FeedTable::Cell& cell : table.rows.values())
    filled.Add(static_cast<ItemIndex>(cell.column));
  FeedTable without_units;
  for (const std::string& name : table.columns)
    without_units.columns.emplace_back(WithoutUnit(name));

  std::map<size_t, std::string_view> found;
  absl::flat_hash_set<std::string_view> settled;
  for (const FeedTable* header : {&table, &std::as_const(without_units)}) {
    for (const auto& [name, groups] : choices) {
      for (const std::string_view names : absl::StrSplit(groups, ',')) {
        const size_t column = header->First(names);
        if (column != FeedTable::kNoColumn && filled.Contains(static_cast<ItemIndex>(column)) &&
            settled.insert(name).second)
          found.emplace(column, name);
      }
    }
  }
  return found;
}

bool IsOfVariant(std::string_view name, const FeedLayout& layout) {
  if (!layout.has_variant_rows()) return true;
  const std::vector<std::string_view> prefixes = absl::StrSplit(layout.variant_prefixes, ' ');
  return std::ranges::any_of(
      prefixes, [simple = Simplified(name)](auto prefix) { return simple.starts_with(prefix); });
}

size_t OptionNames(std::string_view name, const FeedTable& table) {
  const std::string simple = Simplified(name);
  std::string_view stem = simple;
  const bool is_option =
      (absl::ConsumeSuffix(&stem, "value") || absl::ConsumeSuffix(&stem, "values")) &&
      (stem.starts_with("option") || stem.starts_with("attribute"));
  return is_option ? table.First(absl::StrCat(stem, "name")) : FeedTable::kNoColumn;
}

// Splits `a=x, y,b="p"|"q"` at each comma that is outside quotes and before a name.
std::vector<Pair> Unpack(std::string_view text) {
  const auto is_name = [](char c) { return absl::ascii_isalnum(c) || c == '_'; };
  std::vector<Pair> pairs;
  bool is_quoted = false;
  for (size_t first = 0, i = 0; first < text.size(); ++i) {
    if (i < text.size()) {
      if (text[i] == '"' && i > 0)  // In a plain value, a quote stands for inches.
        is_quoted =
            !is_quoted && std::string_view("=|\"").find(text[i - 1]) != std::string_view::npos;
      if (text[i] != ',' || is_quoted) continue;
      const auto* const end = std::ranges::find_if_not(text.substr(i + 1), is_name);
      if (end == text.end() || *end != '=') continue;
    }
    pairs.emplace_back(absl::StrSplit(text.substr(first, i - first), absl::MaxSplits('=', 1)));
    first = i + 1;
  }
  return pairs;
}

std::string Unquoted(std::string_view text) {
  if (text.size() < 2 || text.front() != '"' || text.back() != '"') return std::string(text);
  return absl::StrReplaceAll(text.substr(1, text.size() - 2), {{"\"|\"", "|"}, {"\"\"", "\""}});
}

}  // namespace

absl::Status ValueColumns::Find(absl::FunctionRef<bool(size_t column)> is_attribute) {
  const std::map<size_t, std::string_view> well_known = WellKnown(table_, layout_);
  absl::flat_hash_set<std::string> seen;
  for (size_t place = 0; place < table_.columns.size(); ++place) {
    // A column without a name is a spreadsheet's padding or a data frame's row numbers.
    const std::string_view name = WithoutType(table_.columns[place]);
    if (name.empty() || place == packed_ || !is_attribute(place)) continue;
    if (!seen.insert(absl::AsciiStrToLower(name)).second)
      return BadInput("two columns are named ", Quoted(name));
    SPARE_ASSIGN_OR_RETURN(
        const size_t attribute,
        builder_.AddAttribute(name, well_known.contains(place) ? well_known.at(place) : ""));
    columns_.push_back({place, attribute, FormOf(table_.columns[place]), IsOfVariant(name, layout_),
                        OptionNames(name, table_)});
  }
  return absl::OkStatus();
}

bool ValueColumns::DescribesVariant(size_t row) const {
  return std::ranges::any_of(columns_, [&](const Column& column) {
    return column.is_of_variant && !table_.At(row, column.place).empty();
  });
}

absl::Status ValueColumns::AddNamed(size_t row, ItemIndex item, std::string_view name,
                                    std::string_view text, ValueForm form) {
  if (name.empty() || text.empty() || text == "Default Title" || !IsUtf8(name))
    return absl::OkStatus();
  const std::string simple = Simplified(name);
  if (simple == "available") return absl::OkStatus();
  SPARE_ASSIGN_OR_RETURN(const size_t attribute,
                         builder_.AddAttribute(name, simple == "manufacturer" ? "brand" : ""));
  return builder_.AddValue(item, attribute, PlainValue(form, text), table_.origins[row].file,
                           false);
}

absl::Status ValueColumns::AddToParent(size_t row, ItemIndex parent) {
  for (const Column& column : columns_) {
    if (column.is_of_variant) continue;
    SPARE_RETURN_IF_ERROR(builder_.AddValue(parent, column.attribute,
                                            PlainValue(column.form, table_.At(row, column.place)),
                                            table_.origins[row].file, false));
  }
  return absl::OkStatus();
}

absl::Status ValueColumns::AddToItem(size_t row, size_t names_row, ItemIndex item, bool is_strict) {
  for (const Column& column : columns_) {
    if (!column.is_of_variant) continue;
    const std::string_view text = table_.At(row, column.place);
    if (const std::string_view name = table_.At(names_row, column.option_names); !name.empty()) {
      SPARE_RETURN_IF_ERROR(AddNamed(
          row, item, name, text, layout_.has_variant_rows() ? ValueForm::kText : ValueForm::kList));
      if (builder_.IsConfidential(name)) continue;
    }
    SPARE_RETURN_IF_ERROR(builder_.AddValue(item, column.attribute, PlainValue(column.form, text),
                                            table_.origins[row].file, is_strict));
  }
  for (const auto& [name, text] : Unpack(table_.At(row, packed_)))
    SPARE_RETURN_IF_ERROR(AddNamed(row, item, name, Unquoted(text), FormOf(name)));
  return absl::OkStatus();
}

}  // namespace spare
