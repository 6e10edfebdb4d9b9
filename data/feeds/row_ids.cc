#include "data/feeds/row_ids.h"

#include <algorithm>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/status.h"
#include "core/text.h"
#include "data/formats/columns.h"
#include "data/formats/values.h"

namespace spare {

absl::Status RowIds::Find(absl::FunctionRef<bool(size_t row)> is_hidden, FeedAccount& account) {
  SPARE_RETURN_IF_ERROR(ChooseId());
  if (parent_ == FeedTable::kNoColumn && Simplified(table_.columns[id_]).starts_with("variant"))
    parent_ = table_.First("productid");
  FindMainRows();
  if (layout_.has_variant_rows()) FindSharedIds(is_hidden);
  if (!borrowers_.empty())
    account.notes.push_back(absl::StrCat(
        "Some ids, such as ", Quoted(table_.At(std::ranges::min(borrowers_), id_)),
        ", are in several products. Each counts for the first of them that is not hidden."));
  FindParents();
  account.id_column = table_.columns[id_];
  if (const size_t column = std::min(parent_, children_); column != FeedTable::kNoColumn)
    account.parent_column = table_.columns[column];
  return absl::OkStatus();
}

// Shopify puts an apostrophe before an id that looks like a number.
std::string_view RowIds::IdIn(size_t row, size_t column) const {
  const std::string_view id = table_.At(row, column);
  if (!layout_.has_variant_rows()) return id;
  return borrowers_.contains(row) ? "" : absl::StripPrefix(id, "'");
}

absl::Status RowIds::ChooseId() {
  candidates_ = IdCandidates(table_.columns, layout_.ids);
  std::erase(candidates_, parent_);
  if (candidates_.empty() && layout_.has_variant_rows()) candidates_ = {parent_};
  if (!options_.id_column.empty() || candidates_.empty()) {
    SPARE_ASSIGN_OR_RETURN(id_, FindColumn(table_.columns, kItemFileIdRole, options_.id_column));
    return absl::OkStatus();
  }
  id_ = candidates_.front();
  if (candidates_.size() == 1) return absl::OkStatus();
  size_t most = 0;
  for (const size_t column : candidates_) {
    absl::flat_hash_set<std::string_view> known;
    for (size_t row = 0; row < table_.size(); ++row) {
      if (options_.is_known(IdIn(row, column))) known.insert(IdIn(row, column));
    }
    if (known.size() > most) std::tie(most, id_) = std::pair(known.size(), column);
  }
  if (most > 0 || !table_.Find(layout_.ids).empty()) return absl::OkStatus();
  return FindColumn(table_.columns, kItemFileIdRole, "").status();  // Names alone may not decide.
}

void RowIds::FindMainRows() {
  if (overlay_ == FeedTable::kNoColumn && children_ == FeedTable::kNoColumn) return;
  for (size_t row = 0; row < table_.size(); ++row) {
    size_t& main = main_rows_.try_emplace(table_.At(row, id_), row).first->second;
    if (table_.At(row, overlay_).empty()) main = row;
  }
}

// Shopify lets products share a SKU, and a duplicated product starts as a draft that does.
void RowIds::FindSharedIds(absl::FunctionRef<bool(size_t row)> is_hidden) {
  absl::flat_hash_map<std::string_view, size_t> first_rows;  // By product.
  absl::flat_hash_map<std::string_view, size_t> owners;      // Their first rows, by id.
  std::vector<size_t> products;
  for (size_t row = 0; row < table_.size(); ++row) {
    const size_t product = first_rows.try_emplace(table_.At(row, parent_), row).first->second;
    products.push_back(product);
    if (IdIn(row, id_).empty()) continue;
    size_t& owner = owners.try_emplace(IdIn(row, id_), product).first->second;
    if (owner != product && is_hidden(owner) && !is_hidden(product)) owner = product;
  }
  for (size_t row = 0; row < table_.size(); ++row) {
    if (!IdIn(row, id_).empty() && owners[IdIn(row, id_)] != products[row]) borrowers_.insert(row);
  }
}

// A parent may be named by another of its ids, as "id:12" in WooCommerce.
void RowIds::FindParents() {
  if (parent_ == FeedTable::kNoColumn) return;
  for (size_t row = 0; row < table_.size(); ++row) {
    const std::string_view parent = table_.At(row, parent_);
    if (!IdIn(row, id_).empty() && IdIn(row, id_) != parent) with_variants_.emplace(parent);
  }
  const bool is_row_id = Simplified(table_.columns[id_]) == "id";
  for (size_t row = 0; row < table_.size(); ++row) {
    const std::string_view id = IdIn(row, id_);
    const bool is_own_group = id == table_.At(row, parent_);
    // A group that is named after one of its variants needs a name of its own.
    if (with_variants_.contains(id) && !layout_.has_variant_rows())
      parent_ids_[id] = absl::StrCat(is_own_group ? "group:" : "", id);
    if (is_row_id && with_variants_.contains(absl::StrCat("id:", id)))
      parent_ids_[absl::StrCat("id:", id)] = id;
    for (const size_t column : candidates_) {
      if (column == id_ || column == parent_ || !table_.At(row, parent_).empty() ||
          table_.At(row, column).empty())
        continue;
      for (const std::string& name :
           {std::string(table_.At(row, column)), absl::StrCat("id:", table_.At(row, column))}) {
        if (!with_variants_.contains(name) && !name.starts_with("id:")) continue;
        parent_ids_.try_emplace(name, id.empty() ? name : id);
        if (id.empty() && with_variants_.contains(name)) stand_ins_[row] = name;
      }
    }
  }
  for (const auto& [name, id] : parent_ids_) {
    if (with_variants_.contains(name)) with_variants_.insert(id);
  }
}

std::string RowIds::IdOf(size_t row) const {
  const auto stand_in = stand_ins_.find(row);
  return stand_in == stand_ins_.end() ? std::string(IdIn(row, id_)) : stand_in->second;
}

std::string RowIds::ParentOf(size_t row) const {
  const std::string_view name = table_.At(row, parent_);
  if (IsNull(name) || name == "0") return "";
  const auto found = parent_ids_.find(name);
  return found == parent_ids_.end() ? std::string(name) : found->second;
}

bool RowIds::IsSkipped(size_t row) const {
  const std::string_view id = table_.At(row, id_);
  if (!table_.At(row, overlay_).empty()) return main_rows_.at(id) != row;
  // A subtotal may come before the total.
  const bool is_last =
      row + 2 >= table_.size() || table_.origins[row + 2].file != table_.origins[row].file;
  const auto says_total = [&](size_t column) {
    const std::string_view text = table_.At(row, column);
    return IsAmong(Simplified(text), "total totals grandtotal subtotal sum") &&
           !options_.is_known(text);
  };
  // The label may be in another column of ids, with a sum in place of the id.
  const bool is_total = is_last && !options_.is_known(id) &&
                        (says_total(id_) || (parent_ == 0 && says_total(parent_)) ||
                         std::ranges::any_of(candidates_, says_total));
  return is_total &&
         (row + 1 == table_.size() || table_.origins[row + 1].file != table_.origins[row].file ||
          IsSkipped(row + 1));
}

std::vector<std::string_view> RowIds::ChildrenOf(size_t row) const {
  std::vector<std::string_view> children;
  for (std::string_view part :
       absl::StrSplit(table_.At(row, children_), absl::ByAnyChar("|,"), absl::SkipEmpty())) {
    if (absl::ConsumePrefix(&part, "sku=") && main_rows_.contains(part)) children.push_back(part);
  }
  return children;
}

}  // namespace spare
