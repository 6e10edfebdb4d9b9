#include "data/item_file.h"

#include <algorithm>
#include <deque>
#include <vector>

#include "absl/strings/ascii.h"
#include "core/status.h"
#include "core/text.h"
#include "data/columns.h"
#include "data/table.h"
#include "data/values.h"

namespace spare {
namespace {

using Attribute = Catalog::Attribute;

constexpr size_t kMaxValues = 1000;

// An item may have several rows. Their values add up, except that it has one name and one price.
absl::Status AddValue(std::string_view value, ItemIndex item, Attribute& attribute) {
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
  ItemRows(const std::string& id_column, const Catalog& catalog)
      : id_column_(id_column), catalog_(catalog), is_listed_(catalog.size()) {}

  int Recognised(std::span<const std::string> columns) const override {
    return BestColumns(columns, kItemFileIdRole, id_column_).empty() ? 0 : 1;
  }

  absl::Status SetColumns(std::span<const std::string> columns) override {
    SPARE_ASSIGN_OR_RETURN(id_, FindColumn(columns, kItemFileIdRole, id_column_));
    id_name_ = columns[id_];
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
      if (is_new) attributes_.push_back({name, std::vector<std::string>(catalog_.size())});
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
    const std::optional<ItemIndex> item = catalog_.Find(row[id_]);
    if (!item) return absl::OkStatus();
    is_listed_[*item] = true;
    for (const size_t column : available_) {
      const std::optional<bool> available =
          IsNull(row[column]) ? true : ParseAvailability(row[column]);
      if (!available)
        return place.Error(absl::StrCat("cannot tell whether ", Quoted(row[column]),
                                        " means available; write true or false"));
      if (!*available) unavailable_.Add(*item);
    }
    for (size_t column = 0; column < row.size(); ++column) {
      if (targets_[column] == nullptr) continue;
      const std::string price =
          std::ranges::count(prices_, column) > 0 ? PlainPrice(row[column]) : "";
      const absl::Status status =
          AddValue(price.empty() ? row[column] : price, *item, *targets_[column]);
      if (!status.ok()) return place.Error(status.message());
    }
    return absl::OkStatus();
  }

  absl::Status AddUnreadable(std::string_view reason, std::string_view detail,
                             const Place& place) override {
    return place.Error(absl::StrCat(reason, ": ", detail));
  }

  absl::Status CheckMatches(Session events) const {
    const size_t matched =
        std::ranges::count_if(events, [&](ItemIndex item) { return is_listed_[item]; });
    if (2 * matched >= events.size()) return absl::OkStatus();
    const ItemIndex missing =
        *std::ranges::find_if(events, [&](ItemIndex item) { return !is_listed_[item]; });
    return BadInput("the column ", Quoted(id_name_), " has the items of only ", matched,
                    " of the log's ", events.size(), " events; it lacks ",
                    Quoted(catalog_.id(missing)), ", for one");
  }

  void MoveInto(Catalog& catalog) {
    std::vector<std::string> names;
    names.reserve(attributes_.size());
    for (const Attribute& attribute : attributes_) names.push_back(attribute.name);
    // The file's "title" and the log's "name" are one attribute, and both names then give it.
    for (const ColumnRole& role : kAttributeRoles) {
      const Attribute* from_log = catalog.FindAttribute(role.what);
      const std::vector<size_t> found = BestColumns(names, role, "", "");
      if (from_log == nullptr || found.empty()) continue;
      std::vector<std::string>& values = attributes_[found.front()].values;
      for (size_t item = 0; item < values.size(); ++item) {
        if (values[item].empty()) values[item] = from_log->values[item];
      }
      catalog.AddAttribute({from_log->name, values});
    }
    for (Attribute& attribute : attributes_) catalog.AddAttribute(std::move(attribute));
    for (ItemIndex item = 0; item < is_listed_.size(); ++item) {
      if (!is_listed_[item]) unavailable_.Add(item);
    }
    catalog.SetUnavailable(std::move(unavailable_));
  }

 private:
  const std::string& id_column_;
  const Catalog& catalog_;
  std::deque<Attribute> attributes_;
  absl::flat_hash_map<std::string, size_t> places_;  // Of those, by name in lower case.
  std::vector<bool> is_listed_;
  ItemSet unavailable_;

  // The present file's columns.
  size_t id_ = 0;
  std::string id_name_;
  std::vector<size_t> available_;
  std::vector<size_t> prices_;
  std::vector<Attribute*> targets_;
};

}  // namespace

absl::Status ReadItemFile(const std::string& path, const ItemFileOptions& options, EventLog& log) {
  SPARE_ASSIGN_OR_RETURN(const std::vector<std::string> files, ListFiles({&path, 1}));
  ItemRows rows(options.id_column, log.catalog);
  for (const std::string& file : files)
    SPARE_RETURN_IF_ERROR(ReadTable(file, options.encoding, rows));
  SPARE_RETURN_IF_ERROR(WithContext(rows.CheckMatches(log.sessions.values()), Printable(path)));
  rows.MoveInto(log.catalog);
  if (log.catalog.unavailable().items().size() == log.catalog.size()) {
    return BadInput(Printable(path), ": none of the log's items is available");
  }
  return absl::OkStatus();
}

}  // namespace spare
