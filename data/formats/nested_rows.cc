#include "data/formats/nested_rows.h"

#include <algorithm>
#include <optional>

#include "absl/strings/strip.h"
#include "core/catalog.h"
#include "core/status.h"

namespace spare {
namespace {

constexpr size_t kMaxNameBytes = 1024;
constexpr size_t kMaxPairKeys = 500;
constexpr size_t kRecordsInBatch = 1000;
constexpr size_t kMaxExpandedBytes = size_t{256} << 20;

}  // namespace

// Gives the sink the rows of one record after another.
class NestedRows::Expander {
 public:
  explicit Expander(NestedRows& rows)
      : rows_(rows),
        nodes_(rows.nodes_),
        row_(rows.columns_.size() + (rows.sink_.ComparesRows() ? 1 : 0)),
        joined_(rows.columns_.size()),
        has_item_column_(std::ranges::count(rows.names_item_, true) > 0) {}

  absl::Status ExpandRecord(uint32_t begin, const Record& record) {
    place_ = record.place;
    expanded_bytes_ = 0;
    if (record.hash != 0)
      row_.back() = {reinterpret_cast<const char*>(&record.hash), sizeof(record.hash)};
    return Expand(begin, record.end);
  }

 private:
  static bool HasText(const Node& node) { return node.size > 0; }
  uint32_t ColumnOf(const Node& node) const { return rows_.paths_[node.path].column; }
  bool NamesItem(const Node& node) const {
    return HasText(node) && rows_.names_item_[ColumnOf(node)];
  }
  std::span<const Node> Within(uint32_t node) const {
    return nodes_.subspan(node, nodes_[node].end - node);
  }

  // Without a column of items, as in a product feed, the first list of objects gives the rows.
  bool GivesRows(uint32_t list) const {
    return std::ranges::any_of(Within(list), [&](const Node& node) {
      return has_item_column_ ? NamesItem(node) : node.kind == Kind::kElement;
    });
  }

  size_t Length(uint32_t list) const {
    size_t length = 0;
    for (uint32_t n = list + 1; n < nodes_[list].end; n = nodes_[n].end) {
      if (nodes_[n].kind == Kind::kPair) return 0;
      ++length;
    }
    return length;
  }

  void Put(std::span<const Node> nodes) {
    for (const Node& node : nodes) {
      if (!HasText(node)) continue;
      const uint32_t column = ColumnOf(node);
      row_bytes_ -= row_[column].size();
      if (row_[column].empty()) {
        filled_.push_back(column);
        row_[column] = rows_.Text(node);
      } else {
        std::string& joined = joined_[column];
        if (row_[column].data() != joined.data()) joined = row_[column];
        row_[column] = (joined += Catalog::kValueSeparator) += rows_.Text(node);
      }
      row_bytes_ += row_[column].size();
    }
  }

  // Empties the cells that were filled after the first `count`.
  void Restore(size_t count) {
    for (; filled_.size() > count; filled_.pop_back())
      row_bytes_ -= std::exchange(row_[filled_.back()], {}).size();
  }

  absl::Status AddRow() {
    expanded_bytes_ += row_bytes_ + row_.size();
    if (expanded_bytes_ > kMaxExpandedBytes)
      return place_.Error("the rows that its list gives are over 256 MiB together");
    return rows_.sink_.Add(row_, place_);
  }

  // For the nodes of a record or an element.
  absl::Status Expand(uint32_t begin, uint32_t end) {
    const size_t before = filled_.size();
    bool has_item = false;
    std::optional<uint32_t> leading;
    std::vector<uint32_t> others;
    for (uint32_t n = begin; n < end; n = nodes_[n].end) {
      if (nodes_[n].kind != Kind::kList) {
        Put(Within(n));
        has_item |= NamesItem(nodes_[n]);
      } else if (!GivesRows(n) || (leading && !has_item_column_)) {
        others.push_back(n);
      } else if (!leading) {
        leading = n;
      }
    }
    // A list beside a single item is its surroundings, such as the rest of the cart.
    if (has_item) leading.reset();
    const size_t length = leading && has_item_column_ ? Length(*leading) : 0;
    std::vector<uint32_t> in_step;
    for (const uint32_t list : others) {
      length > 1 && Length(list) == length ? in_step.push_back(list + 1) : Put(Within(list));
    }
    const absl::Status status = leading ? ExpandList(*leading, in_step) : AddRow();
    Restore(before);
    return status;
  }

  // `in_step` has the first element of each list that is read beside this one.
  absl::Status ExpandList(uint32_t list, std::span<uint32_t> in_step) {
    const size_t before = filled_.size();
    for (uint32_t n = list + 1, position = 1; n < nodes_[list].end; n = nodes_[n].end) {
      for (uint32_t& other : in_step) Put(Within(std::exchange(other, nodes_[other].end)));
      if (nodes_[n].kind == Kind::kElement) {
        SPARE_RETURN_IF_ERROR(Expand(n + 1, nodes_[n].end));
      } else if (nodes_[n].kind != Kind::kPair) {
        place_.position = nodes_[n].kind == Kind::kValue ? position++ : 0;
        SPARE_RETURN_IF_ERROR(Expand(n, nodes_[n].end));
      }
      Restore(before);
    }
    return absl::OkStatus();
  }

  NestedRows& rows_;
  std::span<const Node> nodes_;
  std::vector<std::string_view> row_;
  std::vector<std::string> joined_;  // By column.
  std::vector<uint32_t> filled_;
  bool has_item_column_;
  Place place_ = {};
  size_t row_bytes_ = 0;
  size_t expanded_bytes_ = 0;
};

NestedRows::Path NestedRows::PathOf(std::string_view name) {
  const auto [entry, is_new] = path_numbers_.try_emplace(name, paths_.size());
  if (!is_new) return entry->second;
  paths_.push_back({std::string(name)});
  if (name.size() > kMaxNameBytes) fault_ = "a key is longer than 1024 bytes";
  if (paths_.size() > kMaxColumns) fault_ = "there are more than 10000 different keys";
  return entry->second;
}

void NestedRows::Declare(Path path) {
  if (paths_[path].column != kNoColumn) return;
  paths_[path].column = columns_.size();
  columns_.push_back(paths_[path].name);
}

void NestedRows::Push(Kind kind, Path path, std::string_view value) {
  const auto end = static_cast<uint32_t>(nodes_.size() + 1);
  nodes_.push_back({kind, path, end, static_cast<uint32_t>(value.size()), text_.size()});
  text_ += value;
  if (end - RecordStart() > kMaxRecordValues) fault_ = kTooManyValues;
}

void NestedRows::Add(Path path, std::string_view value) { Push(Kind::kValue, path, value); }

void NestedRows::Open(Kind kind) {
  open_.push_back(nodes_.size());
  Push(kind, 0, "");
}

void NestedRows::Close() {
  const uint32_t node = open_.back();
  open_.pop_back();
  nodes_[node].end = nodes_.size();
  if (nodes_[node].kind == Kind::kElement) FoldPair(node);
}

// The value may be an object with a field for each type, of which one is filled.
void NestedRows::FoldPair(uint32_t element) {
  const std::span<const Node> fields = std::span(nodes_).subspan(element + 1);
  const auto name = [&](const Node& node) -> std::string_view { return paths_[node.path].name; };
  const auto is_value = [](const Node& node) { return node.kind == Kind::kValue; };
  if (!std::ranges::all_of(fields, is_value)) return;
  const auto key =
      std::ranges::find_if(fields, [&](const Node& node) { return name(node).ends_with(".key"); });
  if (key == fields.end()) return;
  const std::string_view list = absl::StripSuffix(name(*key), "key");
  Node pair = {.kind = Kind::kPair, .end = element + 1};
  for (const Node& field : fields) {
    if (&field == &*key) continue;
    const std::string_view rest = absl::StripPrefix(name(field), list);
    if (rest != "value" && !rest.starts_with("value.")) return;
    if (pair.size == 0) std::tie(pair.size, pair.offset) = std::pair(field.size, field.offset);
  }
  const std::string column = absl::StrCat(list, Text(*key));
  nodes_.resize(element);
  if (!path_numbers_.contains(column) && ++pair_paths_ > kMaxPairKeys) return;
  pair.path = PathOf(column);
  nodes_.push_back(pair);
}

void NestedRows::EndRecord(const Place& place, uint64_t hash) {
  for (const Node& node : std::span(nodes_).subspan(RecordStart())) {
    if (node.kind == Kind::kValue || node.kind == Kind::kPair) Declare(node.path);
  }
  records_.push_back({static_cast<uint32_t>(nodes_.size()), place, hash});
}

void NestedRows::EndUnreadable(const Place& place, std::string detail) {
  nodes_.resize(RecordStart());
  open_.clear();
  records_.push_back({RecordStart(), place, 0, std::move(detail)});
}

bool NestedRows::is_full() const {
  return records_.size() >= kRecordsInBatch || nodes_.size() >= kMaxRecordValues ||
         text_.size() >= TextFile::kMaxLineBytes;
}

absl::StatusOr<bool> NestedRows::Announce(std::string_view file) {
  if (names_item_.size() == columns_.size()) return false;
  SPARE_RETURN_IF_ERROR(WithContext(sink_.SetColumns(columns_), file));
  names_item_.resize(columns_.size());
  for (size_t column = 0; column < columns_.size(); ++column)
    names_item_[column] = sink_.NamesItem(column);
  return true;
}

absl::Status NestedRows::Flush() {
  Expander expander(*this);
  uint32_t begin = 0;
  for (const Record& record : records_) {
    SPARE_RETURN_IF_ERROR(
        record.unreadable.empty()
            ? expander.ExpandRecord(begin, record)
            : sink_.AddUnreadable("not a JSON object", record.unreadable, record.place));
    begin = record.end;
  }
  Discard();
  return absl::OkStatus();
}

void NestedRows::Discard() {
  nodes_.clear();
  text_.clear();
  records_.clear();
}

}  // namespace spare
