#include "data/logs/log_attributes.h"

#include <algorithm>
#include <tuple>

#include "data/formats/values.h"

namespace spare {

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
    prices_.push_back(std::move(plain));
  }
  return entry->second;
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

  std::vector<std::pair<int64_t, int32_t>> latest(catalog.size(), {0, Event::kNoPrice});
  for (const Event& event : events.all()) {
    auto& [time, price] = latest[event.item];
    if (event.price == Event::kNoPrice) continue;
    if (price == Event::kNoPrice ||
        std::tie(event.time, prices_[event.price]) > std::tie(time, prices_[price])) {
      latest[event.item] = {event.time, event.price};
    }
  }
  Catalog::Attribute attribute = {std::string(kAttributeRoles[kPrice].what)};
  for (const auto& [time, price] : latest)
    attribute.values.push_back(price == Event::kNoPrice ? "" : prices_[price]);
  catalog.AddAttribute(std::move(attribute));
}

}  // namespace spare
