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
  attributes_.push_back(std::move(attribute));
}

const Catalog::Attribute* Catalog::FindAttribute(std::string_view name) const {
  for (const Attribute& attribute : attributes_) {
    if (absl::EqualsIgnoreCase(attribute.name, name)) return &attribute;
  }
  return nullptr;
}

void Catalog::Save(size_t items, Blobs& blobs) const {
  store::v1::Catalog stored;
  stored.mutable_item_ids()->Assign(ids_.begin(), ids_.begin() + items);
  for (const auto& [name, values] : attributes_) {
    auto* attribute = stored.add_attributes();
    attribute->set_name(name);
    attribute->mutable_values()->Assign(values.begin(), values.begin() + items);
  }
  blobs[kBlob] = stored.SerializeAsString();
}

absl::StatusOr<Catalog> Catalog::Take(Blobs& blobs) {
  SPARE_ASSIGN_OR_RETURN(const std::string bytes, TakeBlob(kBlob, blobs));
  store::v1::Catalog stored;
  if (!stored.ParseFromString(bytes)) return absl::DataLossError("the catalogue does not parse");
  Catalog catalog;
  for (const std::string& id : stored.item_ids()) catalog.Intern(id);
  for (const auto& attribute : stored.attributes()) {
    if (attribute.values().size() != catalog.size()) {
      return absl::DataLossError("the catalogue's attributes do not fit its items");
    }
    catalog.AddAttribute(
        {attribute.name(), {attribute.values().begin(), attribute.values().end()}});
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
