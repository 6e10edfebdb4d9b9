#include "data/feeds/item_file.h"

#include <algorithm>
#include <map>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/status.h"
#include "core/text.h"
#include "data/feeds/feed_builder.h"
#include "data/feeds/layouts.h"
#include "data/formats/columns.h"
#include "data/formats/values.h"

namespace spare {
namespace {

constexpr size_t kNone = SIZE_MAX;

using Pair = std::pair<std::string_view, std::string_view>;

const FeedLayout& LayoutOf(const FeedTable& table) {
  return *std::ranges::find_if(kFeedLayouts, [&](const FeedLayout& layout) {
    const std::vector<std::string_view> groups =
        absl::StrSplit(layout.signature, ',', absl::SkipEmpty());
    return std::ranges::none_of(groups, [&](auto names) { return table.Find(names).empty(); });
  });
}

// Gives one table's rows to a builder.
class TableReader {
 public:
  TableReader(const FeedTable& table, const ItemFileOptions& options, FeedBuilder& builder)
      : table_(table), options_(options), builder_(builder) {}

  absl::Status ChooseColumns(ItemFeed& feed) {
    SPARE_RETURN_IF_ERROR(ChooseId());
    if (parent_ == kNone && Simplified(table_.columns[id_]).starts_with("variant"))
      parent_ = First("productid");
    FindParents();
    const std::map<size_t, std::string_view> well_known = WellKnown();
    absl::flat_hash_set<std::string> seen;
    for (size_t place = 0; place < table_.columns.size(); ++place) {
      // A column without a name is a spreadsheet's padding or a data frame's row numbers.
      const std::string name(WithoutType(table_.columns[place]));
      if (name.empty() || place == id_) continue;
      if (!seen.insert(absl::AsciiStrToLower(name)).second)
        return BadInput("two columns are named ", Quoted(name));
      if (place == children_ || place == packed_ || stock_.IsFlag(place)) continue;
      const std::string_view usual = well_known.contains(place) ? well_known.at(place) : "";
      if (!usual.empty()) feed.snapshot.aliases.try_emplace(std::string(usual), name);
      Column column = {place, FormOf(table_.columns[place]), IsOfVariant(name), OptionValues(name)};
      SPARE_ASSIGN_OR_RETURN(column.attribute, builder_.AddAttribute(name, usual));
      columns_.push_back(column);
    }
    FeedAccount& account = feed.account;
    account.layout = layout_.name;
    account.id_column = table_.columns[id_];
    if (parent_ != kNone || children_ != kNone)
      account.parent_column = table_.columns[std::min(parent_, children_)];
    for (const std::string& name : stock_.names()) account.stock_columns.push_back(name);
    return absl::OkStatus();
  }

  absl::Status ReadRow(size_t row) {
    if (!Cell(row, overlay_).empty() || IsTotal(row)) return absl::OkStatus();
    const uint32_t file = table_.origins[row].file;
    const std::string id = IdOf(row);
    const std::string parent_id = ParentOf(row);
    if (id.empty() && (parent_id.empty() || parent_id.starts_with("id:"))) return absl::OkStatus();
    SPARE_ASSIGN_OR_RETURN(Stock stock, stock_.Read(row));
    SPARE_ASSIGN_OR_RETURN(const ItemIndex item,
                           builder_.AddItem(id.empty() ? parent_id : id, file));
    SPARE_ASSIGN_OR_RETURN(const ItemIndex parent, parent_id.empty()
                                                       ? absl::StatusOr<ItemIndex>(item)
                                                       : builder_.AddItem(parent_id, file));
    builder_.SetParent(item, parent);
    SPARE_RETURN_IF_ERROR(AddChildren(row, item));

    // A variant without an id counts as its parent, unless others have ids.
    bool counts = !id.empty() || !with_variants_.contains(parent_id);
    if (!layout_.variant_prefixes.empty()) {
      builder_.AddStock(
          parent, {.is_shown = stock.is_shown, .is_hidden = std::exchange(stock.is_hidden, false)},
          file);
      if (first_rows_.try_emplace(parent, row).second)
        SPARE_RETURN_IF_ERROR(AddValues(row, row, parent, false, false));
      // A row with nothing of a variant only adds an image.
      counts &= !id.empty() || std::ranges::any_of(columns_, [&](const Column& column) {
        return column.is_of_variant && !Cell(row, column.place).empty();
      });
    } else if (id.empty() && stock.is_hidden) {
      stock = {.count = false};
    }
    if (!counts) return absl::OkStatus();
    if (id.empty() && stock.status)
      stock.count = std::exchange(stock.status, std::nullopt);  // Any one will do.
    builder_.AddStock(item, stock, file);
    const auto first = first_rows_.find(parent);
    return AddValues(row, first == first_rows_.end() ? row : first->second, item, true,
                     parent_id.empty() || item != parent);
  }

  std::vector<std::string> notes() const { return stock_.notes(); }

 private:
  struct Column {
    size_t place;
    ValueForm form;
    bool is_of_variant;
    size_t option_values;  // If this column names an option, as "Option1 Name" does: that of its
                           // values.
    size_t attribute = FeedBuilder::kWithheld;
  };

  size_t First(std::string_view names) const {
    const std::vector<size_t> found = table_.Find(names);
    return found.empty() ? kNone : found.front();
  }

  std::string_view Cell(size_t row, size_t column) const {
    return column == kNone ? "" : table_.At(row, column);
  }

  // Shopify puts an apostrophe before an id that looks like a number.
  std::string_view IdIn(size_t row, size_t column) const {
    return layout_.variant_prefixes.empty() ? Cell(row, column)
                                            : absl::StripPrefix(Cell(row, column), "'");
  }

  absl::Status ChooseId() {
    candidates_ = IdCandidates(table_.columns, layout_.ids);
    std::erase(candidates_, parent_);
    if (candidates_.empty() && !layout_.variant_prefixes.empty()) candidates_ = {parent_};
    if (!options_.id_column.empty() || candidates_.empty()) {
      SPARE_ASSIGN_OR_RETURN(id_, FindColumn(table_.columns, kItemFileIdRole, options_.id_column));
      return absl::OkStatus();
    }
    id_ = candidates_.front();
    if (candidates_.size() == 1) return absl::OkStatus();
    size_t most = 0;
    for (const size_t column : candidates_) {
      absl::flat_hash_set<std::string_view> known;
      for (size_t row = 0; row < table_.size(); ++row) {
        if (options_.is_known(IdIn(row, column))) known.insert(IdIn(row, column));
      }
      if (known.size() > most) std::tie(most, id_) = std::pair(known.size(), column);
    }
    if (most > 0 || !table_.Find(layout_.ids).empty()) return absl::OkStatus();
    return FindColumn(table_.columns, kItemFileIdRole, "").status();  // Names alone may not decide.
  }

  // A parent may be named by another of its ids, as "id:12" in WooCommerce.
  void FindParents() {
    if (parent_ == kNone) return;
    for (size_t row = 0; row < table_.size(); ++row) {
      const std::string_view parent = Cell(row, parent_);
      if (!IdIn(row, id_).empty() && IdIn(row, id_) != parent) with_variants_.emplace(parent);
    }
    for (size_t row = 0; row < table_.size(); ++row) {
      const std::string_view id = IdIn(row, id_);
      const bool is_own_group = id == Cell(row, parent_);
      // A group that is named after one of its variants needs a name of its own.
      if (with_variants_.contains(id) && layout_.variant_prefixes.empty())
        parent_ids_[id] = absl::StrCat(is_own_group ? "group:" : "", id);
      if (const std::string name = absl::StrCat("id:", id);
          with_variants_.contains(name) && Simplified(table_.columns[id_]) == "id")
        parent_ids_[name] = id;
      for (const size_t column : candidates_) {
        if (column == id_ || column == parent_ || !Cell(row, parent_).empty() ||
            Cell(row, column).empty())
          continue;
        for (const std::string& name :
             {std::string(Cell(row, column)), absl::StrCat("id:", Cell(row, column))}) {
          if (!with_variants_.contains(name) && !name.starts_with("id:")) continue;
          parent_ids_.try_emplace(name, id.empty() ? name : id);
          if (id.empty() && with_variants_.contains(name)) stand_ins_[row] = name;
        }
      }
    }
    for (const auto& [name, id] : parent_ids_) {
      if (with_variants_.contains(name)) with_variants_.insert(id);
    }
  }

  std::string IdOf(size_t row) const {
    const auto stand_in = stand_ins_.find(row);
    return stand_in == stand_ins_.end() ? std::string(IdIn(row, id_)) : stand_in->second;
  }

  std::string ParentOf(size_t row) const {
    const std::string_view name = Cell(row, parent_);
    if (IsNull(name) || name == "0") return "";
    const auto found = parent_ids_.find(name);
    return found == parent_ids_.end() ? std::string(name) : found->second;
  }

  bool IsTotal(size_t row) const {
    const std::string_view id = Cell(row, id_);
    const bool is_last =
        row + 1 == table_.size() || table_.origins[row + 1].file != table_.origins[row].file;
    return is_last && IsAmong(Simplified(id), "total totals grandtotal subtotal sum") &&
           !options_.is_known(id);
  }

  bool IsOfVariant(std::string_view name) const {
    if (layout_.variant_prefixes.empty()) return true;
    const std::vector<std::string_view> prefixes = absl::StrSplit(layout_.variant_prefixes, ' ');
    return std::ranges::any_of(
        prefixes, [simple = Simplified(name)](auto prefix) { return simple.starts_with(prefix); });
  }

  size_t OptionValues(std::string_view name) const {
    const std::string simple = Simplified(name);
    std::string_view stem = simple;
    if (!absl::ConsumeSuffix(&stem, "name") ||
        !(stem.starts_with("option") || stem.starts_with("attribute")))
      return kNone;
    return First(absl::StrCat(stem, "value ", stem, "values"));
  }

  std::map<size_t, std::string_view> WellKnown() const {
    std::vector<Pair> choices;
    choices.reserve(layout_.well_known.size() + kAttributeRoles.size() + kWellKnown.size());
    for (const std::string_view choice : layout_.well_known)
      choices.emplace_back(absl::StrSplit(choice, '='));
    for (const ColumnRole& role : kAttributeRoles) choices.emplace_back(role.what, role.names);
    for (const std::string_view choice : kWellKnown)
      choices.emplace_back(absl::StrSplit(choice, '='));
    std::map<size_t, std::string_view> found;
    absl::flat_hash_set<std::string_view> settled;
    for (const auto& [name, groups] : choices) {
      for (const std::string_view names : absl::StrSplit(groups, ',')) {
        const size_t column = First(names);
        const bool is_filled =
            std::ranges::count(table_.rows.values(), column, &FeedTable::Cell::column) > 0;
        if (is_filled && settled.insert(name).second) found.emplace(column, name);
      }
    }
    return found;
  }

  absl::Status AddChildren(size_t row, ItemIndex parent) {
    for (std::string_view part :
         absl::StrSplit(Cell(row, children_), absl::ByAnyChar("|,"), absl::SkipEmpty())) {
      if (!absl::ConsumePrefix(&part, "sku=")) continue;
      // One without a row of its own has not been exported, so its stock is unknown.
      if (exported_.empty()) {
        for (size_t other = 0; other < table_.size(); ++other) exported_.insert(Cell(other, id_));
      }
      if (!exported_.contains(part)) continue;
      SPARE_ASSIGN_OR_RETURN(const ItemIndex child,
                             builder_.AddItem(part, table_.origins[row].file));
      builder_.SetParent(child, parent);
    }
    return absl::OkStatus();
  }

  // Options are named in `names_row`.
  absl::Status AddValues(size_t row, size_t names_row, ItemIndex item, bool of_variant,
                         bool is_strict) {
    const uint32_t file = table_.origins[row].file;
    const auto add_named = [&](std::string_view name, std::string_view text, ValueForm form) {
      if (name.empty() || text.empty() || text == "Default Title" || !IsUtf8(name) ||
          Simplified(name) == "available")
        return absl::OkStatus();
      SPARE_ASSIGN_OR_RETURN(const size_t attribute, builder_.AddAttribute(name));
      return builder_.AddValue(item, attribute, PlainValue(form, text), file, false);
    };
    for (const Column& column : columns_) {
      if (column.is_of_variant != of_variant) continue;
      const std::string_view text = Cell(row, column.place);
      SPARE_RETURN_IF_ERROR(builder_.AddValue(item, column.attribute, PlainValue(column.form, text),
                                              file, is_strict));
      if (column.option_values != kNone)
        SPARE_RETURN_IF_ERROR(
            add_named(Cell(names_row, column.place), Cell(row, column.option_values),
                      layout_.variant_prefixes.empty() ? ValueForm::kList : ValueForm::kText));
    }
    for (const std::string_view part : absl::StrSplit(Cell(row, packed_), ',', absl::SkipEmpty())) {
      const Pair pair = absl::StrSplit(part, absl::MaxSplits('=', 1));
      SPARE_RETURN_IF_ERROR(add_named(pair.first,
                                      absl::StripSuffix(absl::StripPrefix(pair.second, "\""), "\""),
                                      FormOf(pair.first)));
    }
    return absl::OkStatus();
  }

  const FeedTable& table_;
  const ItemFileOptions& options_;
  FeedBuilder& builder_;
  const FeedLayout& layout_ = LayoutOf(table_);
  StockColumns stock_{table_};
  size_t id_ = kNone;
  size_t parent_ = First(layout_.parent);
  size_t children_ = First(layout_.children);
  size_t packed_ = First(layout_.packed);
  size_t overlay_ = First(layout_.overlay);
  std::vector<size_t> candidates_;
  std::vector<Column> columns_;

  absl::flat_hash_set<std::string> with_variants_;            // Parents of rows that have ids.
  absl::flat_hash_map<std::string, std::string> parent_ids_;  // By how their variants name them.
  absl::flat_hash_map<size_t, std::string> stand_ins_;  // For the rows of parents without ids.
  absl::flat_hash_map<ItemIndex, size_t> first_rows_;   // Of each parent, if rows are variants.
  absl::flat_hash_set<std::string_view> exported_;
};

}  // namespace

absl::StatusOr<ItemFeed> ReadItemFeed(const std::string& path, const ItemFileOptions& options) {
  SPARE_ASSIGN_OR_RETURN(FeedFiles read, ReadFeedFiles(path, options.id_column, options.encoding));
  ItemFeed feed = {{.files = read.files}};
  for (CatalogSnapshot::File& file : feed.snapshot.files) {
    const auto same =
        std::ranges::find(options.earlier_files, file.digest, &CatalogSnapshot::File::digest);
    if (same != options.earlier_files.end()) file.saved_at = same->saved_at;
  }
  FeedBuilder builder(options, feed);
  std::vector<std::string>& notes = feed.account.notes;
  for (FeedTable& table : read.tables) {
    if (table.size() == 0) continue;
    const std::string& name = read.names[table.origins.front().file];
    size_t left_out = 0;
    const absl::StatusOr<bool> is_long = WidenLongForm(options.columns, table, left_out);
    SPARE_RETURN_IF_ERROR(WithContext(is_long.status(), name));
    ItemFileOptions own = options;
    if (*is_long) own.id_column = table.columns.front();
    TableReader reader(table, own, builder);
    SPARE_RETURN_IF_ERROR(WithContext(reader.ChooseColumns(feed), name));
    if (*is_long) feed.account.layout = "one attribute in each row";
    for (size_t row = 0; row < table.size(); ++row) {
      const auto [file, line, unit] = table.origins[row];
      if (const absl::Status status = reader.ReadRow(row); !status.ok())
        return Place{read.names[file], line, unit}.Error(status.message());
    }
    std::ranges::move(reader.notes(), std::back_inserter(notes));
    if (left_out > 0)
      notes.push_back(absl::StrCat(
          "The ", left_out, " rarest attributes are left out; --items-columns can name them."));
    table = {};
  }
  SPARE_RETURN_IF_ERROR(WithContext(builder.Finish(), Printable(path)));
  return feed;
}

}  // namespace spare
