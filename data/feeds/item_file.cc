#include "data/feeds/item_file.h"

#include <algorithm>
#include <deque>
#include <map>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/time/clock.h"
#include "core/status.h"
#include "core/text.h"
#include "data/formats/columns.h"
#include "data/formats/table.h"
#include "data/formats/values.h"

namespace spare {
namespace {

using Attribute = Catalog::Attribute;

constexpr size_t kMaxValues = 1000;

// An item may have several rows. Their values add up, except that it has one name and one price.
absl::Status AddValue(std::string_view value, ItemIndex item, Attribute& attribute) {
  attribute.values.resize(std::max<size_t>(attribute.values.size(), item + 1));
  std::string& stored = attribute.values[item];
  if (value.empty() || value == stored) return absl::OkStatus();
  if (stored.empty()) {
    stored = value;
    return absl::OkStatus();
  }
  const std::string name = Simplified(attribute.name);
  if (name.ends_with("name") || name.ends_with("title") || name.ends_with("price")) {
    return BadInput("an earlier row gave this item's ", Quoted(attribute.name), " as ",
                    Quoted(stored), ", and this one as ", Quoted(value));
  }
  for (const std::string_view part : SplitValues(value)) {
    const std::vector<std::string_view> known = SplitValues(stored);
    if (std::ranges::count(known, part) > 0) continue;
    if (known.size() >= kMaxValues)
      return BadInput("this item has over ", kMaxValues, " values of ", Quoted(attribute.name));
    (stored += Catalog::kValueSeparator) += part;
  }
  return absl::OkStatus();
}

class ItemRows : public RowSink {
 public:
  explicit ItemRows(const std::string& id_column) : id_column_(id_column) {}

  int Recognised(std::span<const std::string> columns) const override {
    return BestColumns(columns, kItemFileIdRole, id_column_).empty() ? 0 : 1;
  }

  absl::Status SetColumns(std::span<const std::string> columns) override {
    SPARE_ASSIGN_OR_RETURN(id_, FindColumn(columns, kItemFileIdRole, id_column_));
    table_.id_column = columns[id_];
    available_ = BestColumns(columns, kAvailableRole, "", "");
    prices_ = BestColumns(columns, kAttributeRoles.back(), "", "");
    targets_.assign(columns.size(), nullptr);
    for (size_t column = 0; column < columns.size(); ++column) {
      // A column without a name is a spreadsheet's padding or a data frame's row numbers.
      const std::string name(WithoutType(columns[column]));
      if (column == id_ || name.empty() || std::ranges::count(available_, column) > 0) continue;
      if (!IsUtf8(name)) return BadInput("the column ", Quoted(name), " is not named in UTF-8");
      const auto [place, is_new] =
          places_.try_emplace(absl::AsciiStrToLower(name), attributes_.size());
      if (is_new) attributes_.push_back({name});
      Attribute* const attribute = &attributes_[place->second];
      if (std::ranges::count(targets_, attribute) > 0)
        return BadInput("two columns are named ", Quoted(name));
      targets_[column] = attribute;
    }
    return absl::OkStatus();
  }

  absl::Status Add(Row row, const Place& place) override {
    if (IsRounded(row[id_]))
      return place.Error(absl::StrCat("a spreadsheet has rounded the id ", Quoted(row[id_])));
    if (row[id_].empty()) return absl::OkStatus();
    if (const std::string_view fault = FaultOfId(row[id_]); !fault.empty())
      return place.Error(fault);
    const ItemIndex item = table_.items.Intern(row[id_]);
    for (const size_t column : available_) {
      if (IsNull(row[column])) continue;
      const std::optional<bool> available = ParseAvailability(row[column]);
      if (!available)
        return place.Error(absl::StrCat("cannot tell whether ", Quoted(row[column]),
                                        " means available; write true or false"));
      (*available ? table_.marked_available : unavailable_).Add(item);
    }
    for (size_t column = 0; column < row.size(); ++column) {
      if (targets_[column] == nullptr) continue;
      const std::string price =
          std::ranges::count(prices_, column) > 0 ? PlainPrice(row[column]) : "";
      const absl::Status status =
          AddValue(price.empty() ? row[column] : price, item, *targets_[column]);
      if (!status.ok()) return place.Error(status.message());
    }
    return absl::OkStatus();
  }

  absl::Status AddUnreadable(std::string_view reason, std::string_view detail,
                             const Place& place) override {
    return place.Error(absl::StrCat(reason, ": ", detail));
  }

  ItemFeed Finish() {
    for (Attribute& attribute : attributes_) {
      attribute.values.resize(table_.items.size());
      table_.items.AddAttribute(std::move(attribute));
    }
    table_.marked_available.Subtract(unavailable_);
    table_.items.SetUnavailable(std::move(unavailable_));
    return std::move(table_);
  }

 private:
  const std::string& id_column_;
  ItemFeed table_;
  std::deque<Attribute> attributes_;
  absl::flat_hash_map<std::string, size_t> places_;  // Of those, by name in lower case.
  ItemSet unavailable_;

  // The present file's columns.
  size_t id_ = 0;
  std::vector<size_t> available_;
  std::vector<size_t> prices_;
  std::vector<Attribute*> targets_;
};

// For each of a log's items, its place in the table.
using Matches = std::vector<std::optional<ItemIndex>>;

absl::Status CheckMatches(const ItemFeed& table, const Matches& matches, const EventLog& log) {
  const Session events = log.sessions.events();
  const auto is_missing = [&](ItemIndex item) { return !matches[item].has_value(); };
  const size_t matched = events.size() - std::ranges::count_if(events, is_missing);
  if (2 * matched >= events.size()) return absl::OkStatus();
  return BadInput("the column ", Quoted(table.id_column), " has the items of only ", matched,
                  " of the log's ", events.size(), " events; it lacks ",
                  Quoted(log.catalog.id(*std::ranges::find_if(events, is_missing))), ", for one");
}

void CopyAttributes(Catalog& listed, const Matches& matches, Catalog& catalog) {
  std::vector<std::string> names;
  for (const Attribute& attribute : listed.attributes()) names.push_back(attribute.name);
  // The file's "title" and the log's "name" are one attribute, and both names then give it.
  std::map<std::string, Attribute> from_log;
  for (const ColumnRole& role : kAttributeRoles) {
    const Attribute* own = catalog.FindAttribute(role.what);
    const std::vector<size_t> found = BestColumns(names, role, "", "");
    if (own == nullptr || found.empty()) continue;
    from_log[own->name] = from_log[names[found.front()]] = *own;
    if (listed.FindAttribute(own->name) == nullptr)
      listed.AddAttribute({own->name, listed.attributes()[found.front()].values});
  }
  for (const auto& [name, values] : listed.attributes()) {
    Attribute merged = {name, std::move(from_log[name].values)};
    merged.values.resize(catalog.size());
    for (size_t item = 0; item < matches.size(); ++item) {
      const std::optional<ItemIndex> row = matches[item];
      if (row && !values[*row].empty()) merged.values[item] = values[*row];
    }
    catalog.AddAttribute(std::move(merged));
  }
}

}  // namespace

absl::StatusOr<ItemFeed> ReadItemFeed(const std::string& path, const ItemFileOptions& options) {
  SPARE_ASSIGN_OR_RETURN(const std::vector<std::string> files, ListFiles({&path, 1}));
  ItemRows rows(options.id_column);
  absl::Time saved_at = absl::Now();
  const auto read = [&](const std::string& file) {
    SPARE_ASSIGN_OR_RETURN(const absl::Time time, SavedAt(file));
    SPARE_RETURN_IF_ERROR(ReadTable(file, options.encoding, rows));
    saved_at = std::min(saved_at, time);
    return absl::OkStatus();
  };
  SPARE_RETURN_IF_ERROR(ReadEach(files, read).status());
  ItemFeed table = rows.Finish();
  table.saved_at = saved_at;
  return table;
}

absl::Status ReadItemFile(const std::string& path, const ItemFileOptions& options, EventLog& log) {
  SPARE_ASSIGN_OR_RETURN(ItemFeed table, ReadItemFeed(path, options));
  Matches matches;
  ItemSet unavailable;
  for (ItemIndex item = 0; item < log.catalog.size(); ++item) {
    const std::optional<ItemIndex> row = table.items.Find(log.catalog.id(item));
    if (!row || table.items.unavailable().Contains(*row)) unavailable.Add(item);
    matches.push_back(row);
  }
  SPARE_RETURN_IF_ERROR(WithContext(CheckMatches(table, matches, log), Printable(path)));
  if (unavailable.count() == log.catalog.size())
    return BadInput(Printable(path), ": none of the log's items is available");
  CopyAttributes(table.items, matches, log.catalog);
  log.catalog.SetUnavailable(std::move(unavailable));

  std::vector<ItemIndex> rest;
  for (ItemIndex row = 0; row < table.items.size(); ++row) {
    if (table.items.unavailable().Contains(row) || !log.catalog.Find(table.items.id(row)))
      rest.push_back(row);
  }
  log.listing = table.items.Select(rest);
  log.listed_at = table.saved_at;
  return absl::OkStatus();
}

}  // namespace spare
