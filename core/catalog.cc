#include "core/catalog.h"

#include <utility>

#include "absl/log/absl_check.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "core/memory.h"

namespace spare {

std::optional<ItemIndex> Catalog::Find(std::string_view id) const {
  const auto found = indexes_.find(id);
  if (found == indexes_.end()) return std::nullopt;
  return found->second;
}

ItemIndex Catalog::Intern(std::string_view id) {
  ABSL_CHECK(attributes_.empty());
  const auto [entry, is_new] = indexes_.try_emplace(id, ids_.size());
  if (is_new) ids_.emplace_back(id);
  return entry->second;
}

void Catalog::AddAttribute(Attribute attribute) {
  ABSL_CHECK_EQ(attribute.values.size(), size());
  if (const Attribute* same = FindAttribute(attribute.name)) {
    attributes_[same - attributes_.data()] = std::move(attribute);
  } else {
    attributes_.push_back(std::move(attribute));
  }
}

const Catalog::Attribute* Catalog::FindAttribute(std::string_view name) const {
  for (const Attribute& attribute : attributes_) {
    if (absl::EqualsIgnoreCase(attribute.name, name)) return &attribute;
  }
  return nullptr;
}

Catalog Catalog::Select(std::span<const ItemIndex> items, bool with_attributes) const {
  Catalog selected;
  selected.Reserve(items.size());
  for (const ItemIndex item : items) {
    const ItemIndex index = selected.Intern(ids_[item]);
    if (unavailable_.Contains(item)) selected.unavailable_.Add(index);
  }
  if (!with_attributes) return selected;
  for (const auto& [name, values] : attributes_) {
    std::vector<std::string>& kept = selected.attributes_.emplace_back(name).values;
    for (const ItemIndex item : items) kept.push_back(values[item]);
  }
  return selected;
}

void Catalog::Reserve(size_t items) {
  ReserveTable(items, ids_);
  indexes_.reserve(items);
}

std::vector<std::string_view> SplitValues(std::string_view text) {
  std::vector<std::string_view> values =
      absl::StrSplit(text, Catalog::kValueSeparator, absl::SkipWhitespace());
  for (std::string_view& value : values) value = absl::StripAsciiWhitespace(value);
  return values;
}

}  // namespace spare
