#include "data/item_file.h"

#include <algorithm>
#include <vector>

#include "core/status.h"
#include "core/text.h"
#include "data/columns.h"
#include "data/table.h"

namespace spare {
namespace {

using Attribute = Catalog::Attribute;

constexpr size_t kMaxValues = 1000;

// An item may have several rows. Their values add up, except that it has one name and one price.
absl::Status AddValue(std::string_view value, ItemIndex item, Attribute& attribute) {
  std::string& stored = attribute.values[item];
  if (value.empty() || value == stored) return absl::OkStatus();
  if (!IsUtf8(value)) return BadInput(Quoted(value), " is not UTF-8; save the file as UTF-8");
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

}  // namespace

absl::Status ReadItemFile(const std::string& path, std::string_view id_column, EventLog& log) {
  const auto recognised = [&](std::span<const std::string> columns) {
    return static_cast<int>(HasColumn(columns, kItemFileIdRole, id_column));
  };
  SPARE_ASSIGN_OR_RETURN(Table table, Table::Open(path, recognised));
  const absl::StatusOr<size_t> id = FindColumn(table.columns(), kItemFileIdRole, id_column);
  if (!id.ok()) return table.file().Error(id.status().message());

  // A column without a name is a spreadsheet's padding or a data frame's row numbers.
  Catalog& catalog = log.catalog;
  std::vector<std::pair<size_t, Attribute>> attributes;
  for (size_t column = 0; column < table.columns().size(); ++column) {
    const std::string& name = table.columns()[column];
    if (column == *id || name.empty()) continue;
    if (!IsUtf8(name)) return table.file().Error("the header is not UTF-8; save the file as UTF-8");
    attributes.emplace_back(column, Attribute{name, std::vector<std::string>(catalog.size())});
  }

  std::vector<bool> listed(catalog.size());
  SPARE_RETURN_IF_ERROR(table.ForEachRow([&](Table::Row row) {
    const std::optional<ItemIndex> item = catalog.Find(row[*id]);
    if (!item) return absl::OkStatus();
    listed[*item] = true;
    for (auto& [column, attribute] : attributes) {
      SPARE_RETURN_IF_ERROR(AddValue(row[column], *item, attribute));
    }
    return absl::OkStatus();
  }));

  const std::span<const ItemIndex> events = log.sessions.values();
  const size_t matched =
      std::ranges::count_if(events, [&](ItemIndex item) { return listed[item]; });
  if (2 * matched < events.size()) {
    const ItemIndex missing =
        *std::ranges::find_if(events, [&](ItemIndex item) { return !listed[item]; });
    return table.file().Error(absl::StrCat("the column ", Quoted(table.columns()[*id]),
                                           " has the items of only ", matched, " of the log's ",
                                           events.size(), " events; it lacks ",
                                           Quoted(catalog.id(missing)), ", for one"));
  }
  for (auto& [column, attribute] : attributes) {
    if (catalog.FindAttribute(attribute.name) != nullptr) {
      return table.file().Error(absl::StrCat("two columns are named ", Quoted(attribute.name)));
    }
    catalog.AddAttribute(std::move(attribute));
  }
  return absl::OkStatus();
}

}  // namespace spare
