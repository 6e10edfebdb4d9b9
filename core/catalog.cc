#include "core/catalog.h"

#include <utility>

#include "absl/log/absl_check.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "core/status.h"
#include "spare/store/v1/version.pb.h"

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

Catalog Catalog::Select(std::span<const ItemIndex> items) const {
  Catalog selected;
  for (const ItemIndex item : items) {
    const ItemIndex index = selected.Intern(ids_[item]);
    if (unavailable_.Contains(item)) selected.unavailable_.Add(index);
  }
  for (const auto& [name, values] : attributes_) {
    std::vector<std::string>& kept = selected.attributes_.emplace_back(name).values;
    for (const ItemIndex item : items) kept.push_back(values[item]);
  }
  return selected;
}

void Catalog::Save(size_t items, Blobs& blobs, std::string_view name) const {
  store::v1::Catalog stored;
  stored.mutable_item_ids()->Assign(ids_.begin(), ids_.begin() + items);
  for (const auto& [attribute_name, values] : attributes_) {
    auto* attribute = stored.add_attributes();
    attribute->set_name(attribute_name);
    attribute->mutable_values()->Assign(values.begin(), values.begin() + items);
  }
  for (const ItemIndex item : unavailable_.items()) {
    if (item < items) stored.add_unavailable(item);
  }
  blobs[std::string(name)] = stored.SerializeAsString();
}

absl::StatusOr<Catalog> Catalog::Take(Blobs& blobs, std::string_view name) {
  SPARE_ASSIGN_OR_RETURN(const std::string bytes, TakeBlob(name, blobs));
  store::v1::Catalog stored;
  if (!stored.ParseFromString(bytes)) return absl::DataLossError("the catalogue does not parse");
  Catalog catalog;
  ReserveTable(stored.item_ids().size(), catalog.ids_);
  catalog.indexes_.reserve(stored.item_ids().size());
  for (const std::string& id : stored.item_ids()) catalog.Intern(id);
  for (const auto& attribute : stored.attributes()) {
    if (attribute.values().size() != catalog.size()) {
      return absl::DataLossError("the catalogue's attributes do not fit its items");
    }
    catalog.AddAttribute(
        {attribute.name(), {attribute.values().begin(), attribute.values().end()}});
  }
  for (const uint32_t item : stored.unavailable()) {
    if (item >= catalog.size())
      return absl::DataLossError("the catalogue hides an item that it lacks");
    catalog.unavailable_.Add(static_cast<ItemIndex>(item));
  }
  return catalog;
}

std::vector<std::string_view> SplitValues(std::string_view text) {
  std::vector<std::string_view> values =
      absl::StrSplit(text, Catalog::kValueSeparator, absl::SkipWhitespace());
  for (std::string_view& value : values) value = absl::StripAsciiWhitespace(value);
  return values;
}

}  // namespace spare
