#include "data/feeds/item_file.h"

#include <algorithm>

#include "absl/strings/str_split.h"
#include "core/status.h"
#include "core/text.h"
#include "data/feeds/feed_builder.h"
#include "data/feeds/layouts.h"
#include "data/feeds/row_ids.h"
#include "data/feeds/value_columns.h"

namespace spare {
namespace {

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
      : table_(table), builder_(builder), ids_(table, layout_, options) {}

  absl::Status FindColumns(FeedAccount& account) {
    account.layout = layout_.name;
    for (const std::string& name : stock_.names()) account.stock_columns.push_back(name);
    SPARE_RETURN_IF_ERROR(ids_.Find(
        [&](size_t row) { return stock_.Read(row).value_or(Stock()).is_hidden; }, account));
    return values_.Find(
        [&](size_t column) { return !ids_.Uses(column) && !stock_.IsFlag(column); });
  }

  absl::Status ReadRow(size_t row) {
    if (ids_.IsSkipped(row)) return absl::OkStatus();
    const uint32_t file = table_.origins[row].file;
    const std::string id = ids_.IdOf(row);
    const std::string parent_id = ids_.ParentOf(row);
    if (id.empty() && (parent_id.empty() || parent_id.starts_with("id:"))) {
      without_ids_ += table_.rows[row].empty() ? 0 : 1;
      return absl::OkStatus();
    }
    SPARE_ASSIGN_OR_RETURN(Stock stock, stock_.Read(row));
    SPARE_ASSIGN_OR_RETURN(const ItemIndex item,
                           builder_.AddItem(id.empty() ? parent_id : id, file));
    SPARE_ASSIGN_OR_RETURN(const ItemIndex parent, parent_id.empty()
                                                       ? absl::StatusOr<ItemIndex>(item)
                                                       : builder_.AddItem(parent_id, file));
    builder_.SetParent(item, parent);
    for (const std::string_view child_id : ids_.ChildrenOf(row)) {
      SPARE_ASSIGN_OR_RETURN(const ItemIndex child, builder_.AddItem(child_id, file));
      builder_.SetParent(child, item);
    }

    // A variant without an id counts as its parent, unless others have ids.
    bool counts = !id.empty() || !ids_.HasVariantsWithIds(parent_id);
    size_t names_row = row;
    if (layout_.has_variant_rows()) {
      builder_.AddStock(
          parent, {.is_shown = stock.is_shown, .is_hidden = std::exchange(stock.is_hidden, false)},
          file);
      names_row = first_rows_.try_emplace(parent, row).first->second;
      if (names_row == row) {
        SPARE_RETURN_IF_ERROR(values_.AddToParent(row, parent));
        if (title_ != FeedTable::kNoColumn && table_.At(row, title_).empty()) untitled_ = parent_id;
      }
      counts &= !id.empty() || values_.DescribesVariant(row);  // Other rows only add an image.
    } else if (id.empty() && stock.is_hidden) {
      stock = {.count = false};
    }
    if (!counts) return absl::OkStatus();
    if (id.empty() && stock.status)
      stock.count = std::exchange(stock.status, std::nullopt);  // Any one will do.
    builder_.AddStock(item, stock, file);
    // Shopify lets a product's variants share a SKU, whatever their prices.
    return values_.AddToItem(row, names_row, item,
                             !layout_.has_variant_rows() && (parent_id.empty() || item != parent));
  }

  std::vector<std::string> notes() const {
    std::vector<std::string> all = stock_.notes();
    if (without_ids_ > 0)
      all.push_back(absl::StrCat("Rows without an id are skipped: ", without_ids_, "."));
    if (!untitled_.empty())
      all.push_back(absl::StrCat("The product ", Quoted(untitled_),
                                 " has no title. Is its handle mistyped?"));
    return all;
  }

 private:
  const FeedTable& table_;
  FeedBuilder& builder_;
  const FeedLayout& layout_ = LayoutOf(table_);
  RowIds ids_;
  StockColumns stock_{table_};
  ValueColumns values_{table_, layout_, builder_};
  absl::flat_hash_map<ItemIndex, size_t> first_rows_;  // Of each parent, if rows are variants.
  size_t title_ = table_.First("title");
  size_t without_ids_ = 0;
  std::string untitled_;  // A product, if rows are variants.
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
    builder.Reserve(table.size());
    TableReader reader(table, own, builder);
    SPARE_RETURN_IF_ERROR(WithContext(reader.FindColumns(feed.account), name));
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
