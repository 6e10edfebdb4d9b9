#include "catalog/attribute_column.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include "absl/hash/hash.h"
#include "absl/strings/ascii.h"
#include "core/catalog.h"
#include "data/formats/values.h"

namespace spare {
namespace {

constexpr size_t kPageItems = 256;

// A value's hash, with room for a place in a page. Among a million values, the odds that one is
// taken for a given other are 1 in 70 billion.
uint64_t KeyOf(std::string_view value) { return absl::HashOf(value) / kPageItems * kPageItems; }

}  // namespace

struct AttributeColumn::Page {
  explicit Page(const std::array<std::string_view, kPageItems>& given) {
    for (size_t place = 0; place < kPageItems; ++place) {
      text += given[place];
      ends[place + 1] = text.size();
      for (const std::string_view value : SplitValues(given[place])) {
        keys.push_back(KeyOf(value) + place);
        if (const std::optional<double> number = CertainNumber(value))
          numbers.emplace_back(*number, place);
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
  std::array<size_t, kPageItems + 1> ends{};
  std::vector<uint64_t> keys;  // Each value's key plus its item's place, ascending.
  std::vector<std::pair<double, size_t>> numbers;
};

void AttributeColumn::Set(Changes changes) {
  std::ranges::sort(changes, {}, &Changes::value_type::first);
  for (const auto& [item, text] : changes) longest_ = std::max(longest_, text.size());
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
    pages_[p] = std::make_shared<Page>(texts);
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
  for (const std::string_view value : values)
    wanted.push_back(KeyOf(absl::StripAsciiWhitespace(value)));
  std::ranges::sort(wanted);
  ItemSet items;
  for (size_t p = pages_.size(); p-- > 0;) {  // Backwards, so that the set grows once.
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
  for (size_t p = pages_.size(); p-- > 0;) {
    if (pages_[p] == nullptr) continue;
    const auto& numbers = pages_[p]->numbers;
    auto number = std::ranges::lower_bound(numbers, std::pair(min, size_t{0}));
    for (; number != numbers.end() && number->first <= max; ++number)
      items.Add(static_cast<ItemIndex>(p * kPageItems + number->second));
  }
  return items;
}

}  // namespace spare
