#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "data/feeds/feed_table.h"
#include "data/feeds/item_file.h"
#include "data/feeds/layouts.h"

namespace spare {

// Which item each row of a table is about, and which product that belongs to.
class RowIds {
 public:
  // The arguments must outlive this.
  RowIds(const FeedTable& table, const FeedLayout& layout, const ItemFileOptions& options)
      : table_(table), layout_(layout), options_(options) {}

  // Call it first. `is_hidden` says whether a row is a draft or the like.
  absl::Status Find(absl::FunctionRef<bool(size_t row)> is_hidden, FeedAccount& account);

  // Whether the column holds the ids or lists of them, and so is no attribute.
  bool Uses(size_t column) const { return column == id_ || column == children_; }

  // Whether the row is a total, or only translates another.
  bool IsSkipped(size_t row) const;

  // Either may be empty.
  std::string IdOf(size_t row) const;
  std::string ParentOf(size_t row) const;

  // The variants that the row lists, if they have rows. The stock of others is unknown.
  std::vector<std::string_view> ChildrenOf(size_t row) const;

  bool HasVariantsWithIds(std::string_view parent) const { return with_variants_.contains(parent); }

 private:
  std::string_view IdIn(size_t row, size_t column) const;
  absl::Status ChooseId();
  void FindMainRows();
  void FindSharedIds(absl::FunctionRef<bool(size_t row)> is_hidden);
  void FindParents();

  const FeedTable& table_;
  const FeedLayout& layout_;
  const ItemFileOptions& options_;
  size_t id_ = FeedTable::kNoColumn;
  size_t parent_ = table_.First(layout_.parent);
  size_t children_ = table_.First(layout_.children);
  size_t overlay_ = table_.First(layout_.overlay);
  std::vector<size_t> candidates_;

  absl::flat_hash_set<std::string> with_variants_;            // Parents of rows that have ids.
  absl::flat_hash_map<std::string, std::string> parent_ids_;  // By how their variants name them.
  absl::flat_hash_map<size_t, std::string> stand_ins_;  // For the rows of parents without ids.
  absl::flat_hash_map<std::string_view, size_t>
      main_rows_;                          // By id, if there are overlays or children.
  absl::flat_hash_set<size_t> borrowers_;  // Rows with the id of another product's variant.
};

}  // namespace spare
