#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "data/formats/table.h"

namespace spare {

inline constexpr size_t kMaxDepth = 32;
inline constexpr size_t kMaxRecordValues = 1'000'000;
inline constexpr std::string_view kTooDeep = "values are nested more than 32 deep";
inline constexpr std::string_view kTooManyValues = "the row has more than 1000000 values";

// Turns nested records, from JSON or Parquet, into a table's rows.
//
// - A value's column is its path, as in "product.id".
// - A list of {key, value} objects gives a column for each key, as in "event_params.page".
// - The list that names items gives a row for each element. A list of the same length beside it is
//   read in step with it. The values of any other list are joined into one cell.
//
// Records are gathered into a batch, since a record may leave columns out.
class NestedRows {
 public:
  using Path = uint32_t;

  explicit NestedRows(RowSink& sink) : sink_(sink) {}

  Path PathOf(std::string_view name);

  // Makes `path` a column, even if no record has a value for it.
  void Declare(Path path);
  bool IsWanted(Path path) const { return sink_.Wants(paths_[path].column); }

  // These build a record. The values of an object that is not in a list are simply added.
  void Add(Path path, std::string_view value);
  void OpenList() { Open(Kind::kList); }
  void OpenElement() { Open(Kind::kElement); }
  void Close();

  // Each ends the record. `hash` stands for the values that were left out; see ComparesRows.
  void EndRecord(const Place& place, uint64_t hash = 0);
  void EndUnreadable(const Place& place, std::string detail);

  // The limit that the record has passed, or nothing. Reading must then stop.
  std::string_view fault() const { return fault_; }
  bool is_full() const;
  bool has_columns() const { return !columns_.empty(); }

  // Tells the sink of any new columns, and returns whether there were some.
  absl::StatusOr<bool> Announce(std::string_view file);

  // Gives the batch to the sink, and starts another. Announce must come first.
  absl::Status Flush();
  void Discard();

 private:
  static constexpr uint32_t kNoColumn = UINT32_MAX;

  enum class Kind : uint8_t { kValue, kPair, kList, kElement };

  // In the order of the document. A list or an element holds the nodes up to its `end`.
  struct Node {
    Kind kind;
    Path path;
    uint32_t end;
    uint32_t size;
    size_t offset;  // In `text_`.
  };
  struct PathName {
    std::string name;
    uint32_t column = kNoColumn;
  };
  struct Record {
    uint32_t end;
    Place place;
    uint64_t hash;
    std::string unreadable;
  };
  class Expander;

  std::string_view Text(const Node& node) const {
    return std::string_view(text_).substr(node.offset, node.size);
  }
  uint32_t RecordStart() const { return records_.empty() ? 0 : records_.back().end; }
  void Push(Kind kind, Path path, std::string_view value);
  void Open(Kind kind);
  void FoldPair(uint32_t element);

  RowSink& sink_;
  absl::flat_hash_map<std::string, Path> path_numbers_;
  std::vector<PathName> paths_;
  size_t pair_paths_ = 0;
  std::vector<std::string> columns_;
  std::vector<bool> names_item_;  // By column, as last announced.
  std::string_view fault_;

  std::vector<Node> nodes_;
  std::string text_;
  std::vector<uint32_t> open_;
  std::vector<Record> records_;
};

}  // namespace spare
