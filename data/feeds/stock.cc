#include "data/feeds/stock.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "core/status.h"
#include "core/text.h"
#include "data/formats/columns.h"
#include "data/formats/values.h"

namespace spare {
namespace {

enum Kind : uint8_t {
  kAvailable,
  kActive,
  kStockStatus,
  kSoldOut,
  kStatus,
  kPublished,
  kHidden,
  kVisibility,
  kCount,
  kBackorders,
  kTracked,
  kTracker
};

// The usual names of each kind of column, in that order.
constexpr auto kNames = std::to_array<std::string_view>({
    "available isavailable availability instock",
    "active isactive",
    "isinstock stockstatus inventorystatus availabilitystatus availableforsale issalable",
    "soldout issoldout outofstock isoutofstock",
    "status productstatus itemstatus poststatus",
    "published ispublished publishedononlinestore productonline enabled isenabled visible "
    "isvisible",
    "hidden ishidden draft isdraft archived isarchived deleted isdeleted discontinued "
    "isdiscontinued disabled",
    "visibility visibilityincatalog catalogvisibility",
    "stock stocklevel stockcount stockqty stockquantity stockonhand qty quantity inventory "
    "inventorycount inventorylevel inventoryqty inventoryquantity variantinventoryqty onhand "
    "qtyonhand quantityonhand unitsinstock quantityinstock qtyinstock qtyavailable "
    "quantityavailable availableqty availablequantity availablestock",
    "backorder backorders backordersallowed allowbackorders allowbackorder inventorypolicy "
    "variantinventorypolicy continuesellingwhenoutofstock preorder ispreorder",
    "managestock trackinventory trackstock trackquantity inventorytracked",
    "inventorytracker variantinventorytracker",
});

constexpr std::string_view kYes = "true t yes y";
constexpr std::string_view kNo = "false f no n";
constexpr std::string_view kInStock =
    "available instock preorder backorder onbackorder backordered availablefororder "
    "limitedavailability lowstock buildtoorder";
constexpr std::string_view kOutOfStock =
    "unavailable notavailable outofstock soldout notinstock nostock";
constexpr std::string_view kShownWords =
    "active publish published enabled live online visible catalog search catalogsearch";
constexpr std::string_view kHiddenWords =
    "inactive discontinued draft archived hidden private pending unpublished unlisted disabled "
    "deleted trash offline";

std::optional<Kind> KindOf(std::string_view name) {
  const std::string simple = Simplified(WithoutType(name));
  const auto* const found =
      std::ranges::find_if(kNames, [&](std::string_view names) { return IsAmong(simple, names); });
  return found == kNames.end() ? std::nullopt
                               : std::optional(static_cast<Kind>(found - kNames.begin()));
}

// Takes in a word that means the same in any column. Returns whether it was one.
bool ReadWord(std::string_view word, Stock& stock) {
  Stock said;
  if (IsAmong(word, kInStock)) said.status = true;
  if (IsAmong(word, kOutOfStock)) said.status = false;
  said.is_shown = IsAmong(word, kShownWords);
  said.is_hidden = IsAmong(word, kHiddenWords);
  said.is_hidden_alone = word == "notvisibleindividually";
  stock.Add(said);
  return said.status || said.is_shown || said.is_hidden || said.is_hidden_alone;
}

// Returns whether `text` was understood.
bool ReadCell(Kind kind, std::string_view text, Stock& stock) {
  std::optional<double> number = ParseNumber(text);
  const std::string word =
      number ? "" : Simplified(text.substr(text.rfind('/') + 1));  // As in schema.org/InStock.
  if (!number && kind == kCount && !word.empty() && absl::ascii_isdigit(word.front()))
    number = word.front() - '0';  // "10+"
  std::optional<bool> yes;
  if (number) yes = kind == kPublished ? *number == 1 : *number > 0;
  if (IsAmong(word, kYes) || (kind == kBackorders && IsAmong(word, "continue notify allow")))
    yes = true;
  if (IsAmong(word, kNo) || (kind == kBackorders && word == "deny")) yes = false;
  if (!yes) return ReadWord(word, stock);

  switch (kind) {
    case kAvailable:
    case kStockStatus:
    case kSoldOut:
      stock.Add({.status = *yes != (kind == kSoldOut)});
      return true;
    case kStatus:
    case kVisibility:  // Their other numbers are codes, which differ between platforms.
      if (number && *number != 0 && (*number != 1 || kind == kVisibility)) return false;
      [[fallthrough]];
    case kActive:
    case kPublished:
      (*yes ? stock.is_shown : stock.is_hidden) = true;
      return true;
    case kHidden:
      stock.is_hidden |= *yes;
      return true;
    case kCount:
      stock.Add({.count = yes});
      return true;
    case kBackorders:
      if (*yes) stock.count = true;
      return true;
    default:
      stock.is_untracked |= !*yes;
      return true;
  }
}

}  // namespace

void Stock::Add(const Stock& other) {
  if (other.status) status = status.value_or(true) && *other.status;
  if (other.count) count = count.value_or(false) || *other.count;
  is_untracked |= other.is_untracked;
  is_shown |= other.is_shown;
  is_hidden |= other.is_hidden;
  is_hidden_alone |= other.is_hidden_alone;
}

bool IsStockColumn(std::string_view name) { return KindOf(name).has_value(); }

StockColumns::StockColumns(const FeedTable& table) : table_(table) {
  for (size_t place = 0; place < table.columns.size(); ++place) {
    if (const std::optional<Kind> kind = KindOf(table.columns[place]))
      columns_.push_back({place, *kind});
  }
}

absl::StatusOr<Stock> StockColumns::Read(size_t row) {
  Stock stock;
  for (Column& column : columns_) {
    const std::string_view text = table_.At(row, column.place);
    if (column.kind == kTracker) {
      stock.is_untracked |= text.empty();
    } else if (!IsNull(text) && !ReadCell(static_cast<Kind>(column.kind), text, stock)) {
      if (column.kind <= kStockStatus)
        return BadInput("cannot tell whether ", Quoted(text),
                        " means available; write true or false");
      column.unknown = text;
    }
  }
  return stock;
}

bool StockColumns::IsFlag(size_t column) const {
  const auto found = std::ranges::find(columns_, column, &Column::place);
  return found != columns_.end() && found->kind <= kActive;
}

std::vector<std::string> StockColumns::names() const {
  std::vector<std::string> all;
  all.reserve(columns_.size());
  for (const Column& column : columns_) all.push_back(table_.columns[column.place]);
  return all;
}

std::vector<std::string> StockColumns::notes() const {
  std::vector<std::string> all;
  for (const Column& column : columns_) {
    if (!column.unknown.empty())
      all.push_back(absl::StrCat("Values such as ", Quoted(column.unknown), " in ",
                                 Quoted(table_.columns[column.place]),
                                 " are not understood, and do not make an item unavailable."));
  }
  return all;
}

}  // namespace spare
