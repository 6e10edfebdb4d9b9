#include "data/feeds/stock.h"

#include <algorithm>
#include <array>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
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
  kTracker,
  kFreeCount,  // Without what is reserved, so it beats a plain count.
  kRemovedAt,
  kState  // A status, unless it is a place or a condition.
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
    "",
    "backorder backorders backordersallowed allowbackorders allowbackorder inventorypolicy "
    "variantinventorypolicy continuesellingwhenoutofstock preorder ispreorder",
    "managestock trackinventory trackstock trackquantity inventorytracked",
    "inventorytracker variantinventorytracker",
    "",
    "deletedat archivedat",
    "state productstate",
});

// A count's name is made of these, with at least one from the first two.
constexpr std::string_view kCountWords = "instock onhand stock inventory qty quantity";
constexpr std::string_view kFreeWords = "available salable saleable sellable";
constexpr std::string_view kOtherWords =
    "free tosell forsale level count amount total current units items pieces pcs noteditable";

constexpr std::string_view kWarehouses =
    "warehouse warehouseid warehousename warehousecode location locationid locationname store "
    "storeid storecode branch";

constexpr std::string_view kYes = "true t yes y x";
constexpr std::string_view kNo = "false f no n";
constexpr std::string_view kInStock =
    "available instock preorder backorder onbackorder backordered availablefororder "
    "limitedavailability lowstock buildtoorder madetoorder availableonbackorder presale onlineonly "
    "in";
constexpr std::string_view kOutOfStock =
    "unavailable notavailable outofstock soldout notinstock nostock notstocked out oos sold";
constexpr std::string_view kShownWords =
    "active publish published enabled live online visible catalog search catalogsearch";
constexpr std::string_view kHiddenWords =
    "inactive discontinued draft archived hidden private pending unpublished unlisted disabled "
    "deleted trash offline";

std::optional<Kind> KindOfCount(std::string_view name) {
  for (const char* owner : {"variant", "product", "item"}) {
    if (!name.starts_with("items")) absl::ConsumePrefix(&name, owner);
  }
  const auto consume = [&](std::string_view words) {
    const std::vector<std::string_view> each = absl::StrSplit(words, ' ');
    return std::ranges::any_of(each, [&](auto word) { return absl::ConsumePrefix(&name, word); });
  };
  std::optional<Kind> kind;
  while (!name.empty()) {
    if (consume(kCountWords)) {
      kind = kind.value_or(kCount);
    } else if (consume(kFreeWords)) {
      kind = kFreeCount;
    } else if (!consume(kOtherWords)) {
      return std::nullopt;
    }
  }
  return kind;
}

std::optional<Kind> KindOf(std::string_view name) {
  const std::string simple = Simplified(WithoutType(name));
  const auto* const found =
      std::ranges::find_if(kNames, [&](std::string_view names) { return IsAmong(simple, names); });
  return found == kNames.end() ? KindOfCount(simple)
                               : std::optional(static_cast<Kind>(found - kNames.begin()));
}

// Takes in a word that means the same in any column. Returns whether it was one.
bool ReadWord(std::string_view word, Stock& stock) {
  Stock said;
  if (IsAmong(word, kInStock) || word.starts_with("instock")) said.status = true;
  if (IsAmong(word, kOutOfStock) || absl::StrContains(word, "outofstock") ||
      absl::StrContains(word, "soldout") || word.ends_with("unavailable"))
    said.status = false;
  said.is_shown = IsAmong(word, kShownWords);
  said.is_hidden = IsAmong(word, kHiddenWords);
  said.is_hidden_alone = word == "notvisibleindividually";
  stock.Add(said);
  return said.status || said.is_shown || said.is_hidden || said.is_hidden_alone;
}

// The number in "10+", ">5" or "-2 pcs".
std::optional<double> LeadingNumber(std::string_view text) {
  text = absl::StripPrefix(text, ">");
  return ParseNumber(text.substr(0, text.find_first_not_of("0123456789.,-' ")));
}

// As accounts write one: "(2)" or "2-".
std::optional<double> NegativeNumber(std::string_view text) {
  const bool is_marked = absl::ConsumeSuffix(&text, "-") ||
                         (absl::ConsumePrefix(&text, "(") && absl::ConsumeSuffix(&text, ")"));
  return is_marked ? ParseNumber(absl::StrCat("-", text)) : std::nullopt;
}

// Returns whether `text` was understood.
bool ReadCell(Kind kind, std::string_view text, Stock& stock) {
  const bool is_count = kind == kCount || kind == kFreeCount;
  const bool is_setting = kind == kBackorders || kind == kTracked;
  if (kind == kRemovedAt) {
    stock.is_hidden |= text != "0" && !text.starts_with("0000");  // MySQL's date for never.
    return true;
  }
  std::optional<double> number = ParseNumber(text);
  if (!number) number = NegativeNumber(text);
  if (!number && is_count) number = LeadingNumber(text);
  if (absl::StrContains(text, "schema.org/")) text = text.substr(text.rfind('/') + 1);
  const std::string word = number ? "" : Simplified(absl::StrReplaceAll(text, {{"\u00a0", " "}}));
  if (word == "parent") return true;  // In WooCommerce, the variant shares its parent's stock.
  if (kind == kState) return !IsAmong(word, "in out") && ReadWord(word, stock);
  std::optional<bool> yes;
  if (number) yes = kind == kPublished ? *number == 1 : *number > 0;
  if (IsAmong(word, kYes) ||
      (is_setting && IsAmong(word, "continue notify allow allowed enabled on")))
    yes = true;
  if (IsAmong(word, kNo) || (is_setting && IsAmong(word, "deny disabled off"))) yes = false;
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
    case kFreeCount:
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
  if (other.status) {
    const bool adds_up = is_local && other.is_local;
    is_local = other.is_local && (is_local || !status);
    status =
        adds_up ? status.value_or(false) || *other.status : status.value_or(true) && *other.status;
  }
  if (other.count) count = count.value_or(false) || *other.count;
  is_untracked |= other.is_untracked;
  is_shown |= other.is_shown;
  is_hidden |= other.is_hidden;
  is_hidden_alone |= other.is_hidden_alone;
}

bool IsStockColumn(std::string_view name) { return KindOf(name).has_value(); }

StockColumns::StockColumns(const FeedTable& table)
    : table_(table),
      has_sources_(!table.Find("sourcecode").empty()),
      has_warehouses_(!table.Find(kWarehouses).empty()) {
  for (size_t place = 0; place < table.columns.size(); ++place) {
    if (const std::optional<Kind> kind = KindOf(table.columns[place]))
      columns_.push_back({place, *kind});
  }
}

absl::StatusOr<Stock> StockColumns::Read(size_t row) {
  Stock stock;
  Stock unreserved;
  bool takes_backorders = false;
  for (Column& column : columns_) {
    const auto kind = static_cast<Kind>(column.kind);
    const std::string_view text = table_.At(row, column.place);
    if (kind == kTracker) stock.is_untracked |= text.empty();
    if (kind == kTracker || IsNull(text)) continue;
    Stock said;
    // The long form gives an item's several rows in one cell.
    for (const std::string_view value : absl::StrSplit(text, Catalog::kValueSeparator)) {
      if (ReadCell(kind, value, said) || kind == kState) continue;
      if (kind <= kStockStatus)
        return BadInput("cannot tell whether ", Quoted(text),
                        " means available; write true or false");
      column.unknown = text;
    }
    // Beside other warehouses' counts, "not stocked" is a count too.
    if (has_warehouses_ && (kind == kCount || kind == kFreeCount) && said.status)
      said.count = std::exchange(said.status, std::nullopt);
    takes_backorders |= kind == kBackorders && said.count;
    if (kind == kFreeCount) unreserved.Add(said);
    stock.Add(said);
  }
  if (unreserved.count && !takes_backorders) stock.count = unreserved.count;
  if (has_sources_ && stock.is_hidden) return Stock{.count = false};
  stock.is_local = has_warehouses_;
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
  const auto has = [&](Kind kind) { return std::ranges::count(columns_, kind, &Column::kind) > 0; };
  if (std::ranges::none_of(std::array{kAvailable, kStockStatus, kSoldOut, kCount, kFreeCount},
                           has)) {
    const auto unread = std::ranges::find_if(table_.columns, [](const std::string& name) {
      const std::vector<std::string> words = WordsOf(name);
      return !KindOf(name) && !words.empty() && !IsAmong(words.back(), "code id") &&
             std::ranges::any_of(words, [](auto& word) { return IsAmong(word, kCountWords); });
    });
    if (has(kTracker)) {
      all.emplace_back(
          "This export has no stock counts. Shopify's inventory export, in a folder with it, can "
          "supply them.");
    } else if (unread != table_.columns.end()) {
      all.push_back(absl::StrCat("The column ", Quoted(*unread),
                                 " is not read as stock. If it is the count, name it 'stock'."));
    }
  }
  for (const Column& column : columns_) {
    if (!column.unknown.empty())
      all.push_back(absl::StrCat("Values such as ", Quoted(column.unknown), " in ",
                                 Quoted(table_.columns[column.place]),
                                 " are not understood, and do not make an item unavailable."));
  }
  return all;
}

}  // namespace spare
