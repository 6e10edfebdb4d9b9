#include "data/logs/log_attributes.h"

#include <algorithm>

#include "data/formats/values.h"

namespace spare {
namespace {

constexpr size_t kRecentPrices = 51;

using Priced = std::pair<int64_t, std::string_view>;

// The commonest, and of equals the newest. Single rows have wholesale prices and discounts.
std::string_view UsualPrice(std::vector<Priced>& prices) {
  std::ranges::sort(prices, std::greater());
  const auto count = [&](const Priced& price) {
    return std::ranges::count(prices, price.second, &Priced::second);
  };
  return prices.empty() ? "" : std::ranges::max(prices, {}, count).second;
}

}  // namespace

void LogAttributes::AddText(size_t role, ItemIndex item, std::string_view text) {
  if (text.empty()) return;
  Texts& texts = texts_[role];
  texts.first.resize(std::max<size_t>(texts.first.size(), item + 1));
  auto& [first, count] = texts.first[item];
  if (text == first) {
    ++count;
  } else if (!IsNull(text)) {
    if (count == 0) first = text;
    ++(count == 0 ? count : texts.others[{item, std::string(text)}]);
  }
}

int32_t LogAttributes::NumberPrice(std::string_view text) {
  const auto [entry, is_new] = price_numbers_.try_emplace(text, Event::kNoPrice);
  if (std::string plain = is_new ? PlainPrice(text) : ""; !plain.empty()) {
    entry->second = static_cast<int32_t>(prices_.size());
    amounts_.push_back(static_cast<float>(std::min(CertainNumber(plain).value_or(0), 1e30)));
    prices_.push_back(std::move(plain));
  }
  return entry->second;
}

void LogAttributes::Move(ItemIndex from, ItemIndex to) {
  for (Texts& texts : texts_) {
    if (from >= texts.first.size()) continue;
    texts.first.resize(std::max<size_t>(texts.first.size(), to + 1));
    std::swap(texts.first[from], texts.first[to]);
  }
}

// Ties fall to the text, so that the order of rows cannot matter.
void LogAttributes::AddTo(const Events& events, Catalog& catalog) const {
  for (size_t role = 0; role < texts_.size(); ++role) {
    auto best = texts_[role].first;
    if (best.empty()) continue;
    best.resize(catalog.size());
    for (const auto& [key, count] : texts_[role].others) {
      auto& [text, most] = best[key.first];
      if (count > most || (count == most && key.second < text))
        best[key.first] = {key.second, count};
    }
    Catalog::Attribute attribute = {std::string(kAttributeRoles[role].what)};
    for (auto& [text, count] : best) attribute.values.push_back(std::move(text));
    catalog.AddAttribute(std::move(attribute));
  }
  if (prices_.empty()) return;

  std::vector<std::vector<Priced>> latest(catalog.size());  // Heaps, with the oldest on top.
  for (const Event& event : events.all()) {
    if (event.price == Event::kNoPrice) continue;
    std::vector<Priced>& heap = latest[event.item];
    heap.emplace_back(event.time, prices_[event.price]);
    std::ranges::push_heap(heap, std::greater());
    if (heap.size() <= kRecentPrices) continue;
    std::ranges::pop_heap(heap, std::greater());
    heap.pop_back();
  }
  Catalog::Attribute attribute = {std::string(kAttributeRoles[kPrice].what)};
  for (std::vector<Priced>& prices : latest) attribute.values.emplace_back(UsualPrice(prices));
  catalog.AddAttribute(std::move(attribute));
}

}  // namespace spare
