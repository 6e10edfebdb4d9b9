#include "data/feeds/feed_builder.h"

#include <algorithm>
#include <ranges>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "core/memory.h"
#include "core/status.h"
#include "core/text.h"
#include "data/feeds/layouts.h"
#include "data/formats/table.h"
#include "data/formats/values.h"

namespace spare {
namespace {

constexpr size_t kMaxValues = 1000;

bool SoundsConfidential(std::string_view name) {
  const std::vector<std::string_view> starts = absl::StrSplit(kConfidentialStarts, ' ');
  std::string rest;
  for (const std::vector<std::string> words = WordsOf(name);
       const std::string& word : std::views::reverse(words)) {
    rest.insert(0, word);
    if (IsAmong(word, kConfidentialWords) ||
        std::ranges::any_of(starts, [&](auto start) { return rest.starts_with(start); }))
      return true;
  }
  return false;
}

}  // namespace

void FeedBuilder::NoteSource(ItemIndex item, size_t fact, uint32_t file) {
  const auto& files = feed_.snapshot.files;
  if (files.size() == 1) return;
  sources_.resize(std::max(sources_.size(), fact + 1));
  sources_[fact].resize(std::max<size_t>(sources_[fact].size(), item + 1));
  uint32_t& source = sources_[fact][item];
  if (source == 0 || files[file].saved_at > files[source - 1].saved_at) source = file + 1;
}

void FeedBuilder::Reserve(size_t items) {
  if (!items_.empty()) return;
  feed_.snapshot.items.Reserve(items + items / 8);  // Parents may have no rows.
  ReserveTable(items + items / 8, items_);
}

absl::StatusOr<ItemIndex> FeedBuilder::AddItem(std::string_view id, uint32_t file) {
  if (IsRounded(id)) return BadInput("a spreadsheet has rounded the id ", Quoted(id));
  if (const std::string_view fault = FaultOfId(id); !fault.empty()) return BadInput(fault);
  const ItemIndex item = feed_.snapshot.items.Intern(id);
  items_.resize(feed_.snapshot.items.size());
  NoteSource(item, CatalogSnapshot::kListed, file);
  return item;
}

void FeedBuilder::SetParent(ItemIndex item, ItemIndex parent) {
  if (item != parent && items_[item].parent == kNoParent) items_[item].parent = parent;
}

// Files are not told apart here: one may have statuses and another counts, or each a warehouse.
void FeedBuilder::AddStock(ItemIndex item, const Stock& stock, uint32_t file) {
  if (stock.InStock() || stock.is_hidden || stock.is_hidden_alone)
    NoteSource(item, CatalogSnapshot::kStock, file);
  items_[item].stock.Add(stock);
}

absl::StatusOr<size_t> FeedBuilder::AddAttribute(std::string_view name,
                                                 std::string_view well_known) {
  if (!well_known.empty()) feed_.snapshot.aliases.try_emplace(std::string(well_known), name);
  const auto [place, is_new] = places_.try_emplace(absl::AsciiStrToLower(name), kWithheld);
  if (!is_new) return place->second;
  if (places_.size() > kMaxColumns)
    return BadInput("the items have over ", kMaxColumns, " different attributes");
  const auto is_named = [&](const std::string& given) {
    return absl::EqualsIgnoreCase(given, name) || absl::EqualsIgnoreCase(given, well_known);
  };
  if (options_.columns.empty() ? SoundsConfidential(name)
                               : std::ranges::none_of(options_.columns, is_named)) {
    feed_.account.withheld.emplace_back(name);
    return kWithheld;
  }
  attributes_.push_back({std::string(name)});
  return place->second = attributes_.size() - 1;
}

bool FeedBuilder::IsConfidential(std::string_view name) const {
  const auto place = places_.find(absl::AsciiStrToLower(name));
  return options_.columns.empty() && place != places_.end() && place->second == kWithheld;
}

absl::Status FeedBuilder::AddValue(ItemIndex item, size_t attribute, std::string_view text,
                                   uint32_t file, bool is_strict) {
  if (attribute == kWithheld) return absl::OkStatus();
  NoteSource(item, CatalogSnapshot::kFirstAttribute + attribute, file);
  if (text.empty()) return absl::OkStatus();
  auto& [name, values] = attributes_[attribute];
  if (values.empty()) ReserveTable(items_.capacity(), values);
  values.resize(std::max<size_t>(values.size(), item + 1));
  std::string& stored = values[item];
  if (stored.empty()) stored = text;
  if (stored == text) return absl::OkStatus();
  const std::string simple = Simplified(name);
  if (simple.ends_with("name") || simple.ends_with("title") || simple.ends_with("price")) {
    if (!is_strict) return absl::OkStatus();
    return BadInput("an earlier row gave this item's ", Quoted(name), " as ", Quoted(stored),
                    ", and this one as ", Quoted(text));
  }
  for (const std::string_view part : SplitValues(text)) {
    const std::vector<std::string_view> known = SplitValues(stored);
    if (std::ranges::count(known, part) > 0) continue;
    if (known.size() >= kMaxValues)
      return BadInput("this item has over ", kMaxValues, " values of ", Quoted(name));
    (stored += Catalog::kValueSeparator) += part;
  }
  return absl::OkStatus();
}

void FeedBuilder::NoteUnreadPrices(const Catalog::Attribute& attribute) {
  if (FormOf(attribute.name) != ValueForm::kPrice) return;
  const auto unread = std::ranges::find_if(attribute.values, [](const std::string& value) {
    return !IsNull(value) && !absl::StrContains(value, Catalog::kValueSeparator) &&
           !CertainNumber(value);
  });
  if (unread != attribute.values.end())
    feed_.account.notes.push_back(absl::StrCat(
        "Values such as ", Quoted(*unread), " in ", Quoted(attribute.name),
        " are ambiguous or not numbers, and pass no range. Write a price as 1234.50."));
}

void FeedBuilder::FinishParents() {
  constexpr int kMostLevels = 8;  // An item in a longer chain, or in a circle, gets no parent.
  std::vector<ItemIndex>& parents = feed_.snapshot.parents;
  if (std::ranges::count(items_, kNoParent, &Item::parent) == items_.size()) return;
  for (const Item& item : items_) {
    ItemIndex top = item.parent;
    for (int level = 0; top != kNoParent && items_[top].parent != kNoParent; ++level)
      top = level < kMostLevels ? items_[top].parent : kNoParent;
    parents.push_back(top);
  }
  // A parent without a value of its own takes the one that all its variants have.
  const Rows<ItemIndex> variants = GroupIntoRows<ItemIndex>(items_.size(), [&](const auto& add) {
    for (ItemIndex item = 0; item < items_.size(); ++item) {
      if (parents[item] != kNoParent) add(parents[item], item);
    }
  });
  for (Catalog::Attribute& attribute : attributes_) {
    std::vector<std::string>& values = attribute.values;
    for (ItemIndex parent = 0; parent < items_.size(); ++parent) {
      if (variants[parent].empty() || !values[parent].empty()) continue;
      const std::string& first = values[variants[parent].front()];
      if (std::ranges::all_of(variants[parent],
                              [&](ItemIndex item) { return values[item] == first; }))
        values[parent] = first;
    }
  }
}

void FeedBuilder::FinishStock() {
  CatalogSnapshot& snapshot = feed_.snapshot;
  ItemSet are_parents;
  for (const ItemIndex parent : snapshot.parents) {
    if (parent != kNoParent) are_parents.Add(parent);
  }
  const auto in_stock = [](const Stock& stock) {
    return stock.is_untracked ? stock.status : stock.InStock();
  };
  ItemSet unavailable;
  for (ItemIndex item = 0; item < items_.size(); ++item) {
    const Stock& stock = items_[item].stock;
    const ItemIndex parent = snapshot.ParentOf(item);
    std::optional<bool> has_stock = are_parents.Contains(item) ? std::nullopt : in_stock(stock);
    if (!has_stock && !stock.is_untracked && parent != kNoParent &&
        in_stock(items_[parent].stock)) {
      has_stock = in_stock(items_[parent].stock);
      if (!sources_.empty())
        sources_[CatalogSnapshot::kStock][item] = sources_[CatalogSnapshot::kStock][parent];
    }
    if (stock.is_hidden || (stock.is_hidden_alone && parent == kNoParent) ||
        !has_stock.value_or(true)) {
      unavailable.Add(item);
    } else if (has_stock) {
      snapshot.in_stock.Add(item);
    } else if (stock.is_shown || stock.is_untracked) {
      feed_.shown.Add(item);
    }
  }
  snapshot.items.SetUnavailable(std::move(unavailable));
}

absl::Status FeedBuilder::Finish() {
  CatalogSnapshot& snapshot = feed_.snapshot;
  for (const std::string& name : options_.columns) {
    if (!places_.contains(absl::AsciiStrToLower(snapshot.OwnName(name))) && !IsStockColumn(name) &&
        !absl::EqualsIgnoreCase(name, feed_.account.id_column))
      return BadInput("there is no column ", Quoted(name), " for --items-columns");
  }
  if (items_.empty()) return BadInput("it has no items");
  if (!sources_.empty()) sources_.resize(CatalogSnapshot::kFirstAttribute + attributes_.size());
  for (std::vector<uint32_t>& sources : sources_) sources.resize(items_.size());
  for (Catalog::Attribute& attribute : attributes_) {
    attribute.values.resize(items_.size());
    SettleDates(attribute.values);
    NoteUnreadPrices(attribute);
  }
  FinishParents();
  FinishStock();
  for (const std::vector<uint32_t>& sources : sources_)
    snapshot.sources.insert(snapshot.sources.end(), sources.begin(), sources.end());
  for (Catalog::Attribute& attribute : attributes_)
    snapshot.items.AddAttribute(std::move(attribute));
  std::erase_if(snapshot.aliases, [&](const auto& alias) {
    return snapshot.items.FindAttribute(alias.first) != nullptr ||
           snapshot.items.FindAttribute(alias.second) == nullptr;
  });
  return absl::OkStatus();
}

}  // namespace spare
