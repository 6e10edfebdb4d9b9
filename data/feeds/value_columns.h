#pragma once

#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "data/feeds/feed_builder.h"
#include "data/feeds/feed_table.h"
#include "data/feeds/layouts.h"
#include "data/formats/values.h"

namespace spare {

// Gives a builder the attributes in a table's rows.
class ValueColumns {
 public:
  // The arguments must outlive this.
  ValueColumns(const FeedTable& table, const FeedLayout& layout, FeedBuilder& builder)
      : table_(table), layout_(layout), builder_(builder) {}

  // Call it first.
  absl::Status Find(absl::FunctionRef<bool(size_t column)> is_attribute);

  bool DescribesVariant(size_t row) const;

  // Where rows are variants, this reads the other columns.
  absl::Status AddToParent(size_t row, ItemIndex parent);

  // Options are named in `names_row`. `is_strict` is as for FeedBuilder::AddValue.
  absl::Status AddToItem(size_t row, size_t names_row, ItemIndex item, bool is_strict);

 private:
  struct Column {
    size_t place;
    size_t attribute;
    ValueForm form;
    bool is_of_variant;
    size_t option_names;  // If this column is such as "Option1 Value": that of "Option1 Name".
  };

  absl::Status AddNamed(size_t row, ItemIndex item, std::string_view name, std::string_view text,
                        ValueForm form);

  const FeedTable& table_;
  const FeedLayout& layout_;
  FeedBuilder& builder_;
  size_t packed_ = table_.First(layout_.packed);
  std::vector<Column> columns_;
};

}  // namespace spare
