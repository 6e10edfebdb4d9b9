#include "catalog/attribute_column.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include "absl/hash/hash.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "core/catalog.h"
#include "core/text.h"
#include "data/formats/values.h"

namespace spare {
namespace {

constexpr size_t kPageItems = 256;

// A hash with room for a place in a page. Among a million values, the odds that one is
// taken for a given other are 1 in 70 billion.
uint64_t Key(const auto&... parts) { return absl::HashOf(parts...) / kPageItems * kPageItems; }

uint64_t Below(uint64_t key) { return Key(key, true); }

// Not a code such as 007, 1e5 or 1.2.3, nor one too long for a double.
std::optional<double> Quantity(std::string_view value) {
  const size_t first = value.find_first_of("0123456789");
  if (first == std::string_view::npos || value.size() > 24) return std::nullopt;
  const std::string_view digits = value.substr(first, value.find_last_of("0123456789") + 1 - first);
  if (digits.size() > 15 ||
      (digits.size() > 1 && digits[0] == '0' && absl::ascii_isdigit(digits[1])) ||
      digits.find_first_of("eE") != std::string_view::npos || std::ranges::count(digits, '.') > 1)
    return std::nullopt;
  return CertainNumber(value);
}

}  // namespace

AttributeColumn::AttributeColumn(std::string name, bool is_indexed)
    : name_(std::move(name)),
      is_indexed_(is_indexed),
      is_category_(absl::StrContains(Simplified(name_), "categor")) {}

uint64_t AttributeColumn::KeyOf(std::string_view value,
                                absl::FunctionRef<void(uint64_t)> ancestor) const {
  if (const std::optional<double> number = Quantity(value)) return Key(*number);
  constexpr size_t kLongestPath = 512;
  const auto has = [&](char c) { return absl::StrContains(value, c); };
  const char separator = has('>') || !is_category_ ? '>' : has('/') || has(' ') ? '/' : '.';
  if (value.size() > kLongestPath || !has(separator) || has('<')) return Key(value);
  std::optional<uint64_t> key;
  for (std::string_view part : absl::StrSplit(value, separator, absl::SkipWhitespace())) {
    part = absl::StripAsciiWhitespace(part);
    if (key) ancestor(*key);
    const std::optional<double> number = key ? std::nullopt : Quantity(part);
    key = key ? Key(*key, part) : number ? Key(*number) : Key(part);
  }
  return key.value_or(Key(value));
}

uint64_t AttributeColumn::KeyOf(std::string_view value) const {
  return KeyOf(value, [](uint64_t) {});
}

struct AttributeColumn::Page {
  Page(const AttributeColumn& column, size_t first,
       const std::array<std::string_view, kPageItems>& given) {
    for (size_t place = 0; place < kPageItems; ++place) {
      text += given[place];
      ends[place + 1] = text.size();
      if (!column.is_indexed_ || given[place].empty() ||
          column.like_parent.Contains(static_cast<ItemIndex>(first + place)))
        continue;
      for (const std::string_view value : SplitValues(given[place])) {
        const uint64_t key = column.KeyOf(
            value, [&](uint64_t ancestor) { keys.push_back(Below(ancestor) + place); });
        keys.push_back(key + place);
        std::optional<double> number = CertainDate(value);
        if (!number && !(value.size() == 10 && value[2] == '.' && value[5] == '.'))
          number = CertainNumber(value);  // 01.02.2024 is none.
        if (number) numbers.emplace_back(*number, place);
      }
    }
    text.shrink_to_fit();
    std::ranges::sort(keys);
    std::ranges::sort(numbers);
  }

  std::string_view Text(size_t place) const {
    return std::string_view(text).substr(ends[place], ends[place + 1] - ends[place]);
  }

  std::string text;
  std::array<uint32_t, kPageItems + 1> ends{};
  std::vector<uint64_t> keys;  // Each value's key plus its item's place, ascending.
  std::vector<std::pair<double, size_t>> numbers;
};

void AttributeColumn::Set(Changes changes) {
  if (!std::ranges::is_sorted(changes, {}, &Changes::value_type::first))
    std::ranges::sort(changes, {}, &Changes::value_type::first);
  for (const auto& [item, text] : changes) longest_ = std::max(longest_, text.size());
  std::vector<std::shared_ptr<const Page>> replaced;  // Later changes may point into them.
  for (auto next = changes.begin(); next != changes.end();) {
    const size_t p = next->first / kPageItems;
    pages_.resize(std::max(pages_.size(), p + 1));
    std::array<std::string_view, kPageItems> texts;
    if (const Page* old = pages_[p].get()) {
      for (size_t place = 0; place < kPageItems; ++place) texts[place] = old->Text(place);
      values_ -= old->keys.size();
      numbers_ -= old->numbers.size();
    }
    for (; next != changes.end() && next->first / kPageItems == p; ++next)
      texts[next->first % kPageItems] = next->second;
    replaced.push_back(std::move(pages_[p]));
    if (std::ranges::all_of(texts, &std::string_view::empty)) continue;
    pages_[p] = std::make_shared<Page>(*this, p * kPageItems, texts);
    if (!pages_[p]->keys.empty()) indexed_pages_ = std::max(indexed_pages_, p + 1);
    values_ += pages_[p]->keys.size();
    numbers_ += pages_[p]->numbers.size();
  }
}

std::string_view AttributeColumn::Text(ItemIndex item) const {
  const size_t p = item / kPageItems;
  return p < pages_.size() && pages_[p] != nullptr ? pages_[p]->Text(item % kPageItems) : "";
}

ItemSet AttributeColumn::WithAnyOf(std::span<const std::string_view> values) const {
  std::vector<uint64_t> wanted;
  for (const std::string_view value : values) {
    const uint64_t key = KeyOf(absl::StripAsciiWhitespace(value));
    wanted.insert(wanted.end(), {key, Below(key)});
  }
  return WithKeys(std::move(wanted));
}

ItemSet AttributeColumn::WithKeys(std::vector<uint64_t> wanted) const {
  std::ranges::sort(wanted);
  ItemSet items;
  for (size_t p = indexed_pages_; p-- > 0;) {  // Backwards, so that the set grows once.
    if (pages_[p] == nullptr) continue;
    const std::vector<uint64_t>& keys = pages_[p]->keys;
    auto key = keys.begin();
    for (auto want = wanted.begin(); want != wanted.end();) {
      key = std::lower_bound(key, keys.end(), *want);
      for (; key != keys.end() && *key - *want < kPageItems; ++key)
        items.Add(static_cast<ItemIndex>(p * kPageItems + *key - *want));
      if (key == keys.end()) break;
      want = std::lower_bound(want, wanted.end(), *key / kPageItems * kPageItems);
    }
  }
  return items;
}

ItemSet AttributeColumn::Between(double min, double max) const {
  ItemSet items;
  for (size_t p = indexed_pages_; p-- > 0;) {
    if (pages_[p] == nullptr) continue;
    const auto& numbers = pages_[p]->numbers;
    auto number = std::ranges::lower_bound(numbers, std::pair(min, size_t{0}));
    for (; number != numbers.end() && number->first <= max; ++number)
      items.Add(static_cast<ItemIndex>(p * kPageItems + number->second));
  }
  return items;
}

}  // namespace spare
