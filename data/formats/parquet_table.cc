#include <filesystem>
#include <map>

#include "arrow/array.h"
#include "arrow/buffer.h"
#include "arrow/io/file.h"
#include "arrow/io/memory.h"
#include "arrow/record_batch.h"
#include "core/status.h"
#include "data/formats/arrow_values.h"
#include "data/formats/nested_rows.h"
#include "data/formats/table.h"
#include "parquet/arrow/reader.h"
#include "parquet/column_scanner.h"
#include "parquet/file_reader.h"

namespace spare {
namespace {

constexpr int64_t kRowsInBatch = 8192;

// Parquet is read from its end, so a pipe's bytes are held in memory.
arrow::Result<std::shared_ptr<arrow::io::RandomAccessFile>> Seekable(const std::string& path,
                                                                     const Input& input) {
  if (input.object != nullptr) return input.object;
  if (path != "-" && std::filesystem::is_regular_file(path))
    return arrow::io::ReadableFile::Open(path);
  std::string bytes;
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const auto block, input.stream->Read(1 << 20));
    if (block->size() == 0)
      return std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(std::move(bytes)));
    bytes += std::string_view(*block);
  }
}

// The most values that one row has in a column of lists. It stops counting past the limit.
int64_t LongestRow(parquet::ColumnReader& column) {
  constexpr int kLevels = 4096;
  std::vector<int16_t> definitions(kLevels);
  std::vector<int16_t> repetitions(kLevels);
  std::vector<parquet::ByteArray> values(kLevels);  // The largest of the physical types.
  int64_t longest = 0;
  for (int64_t length = 0, buffered = 0; column.HasNext() && longest <= kMaxRecordValues;) {
    const int64_t count =
        parquet::ScanAllValues(kLevels, definitions.data(), repetitions.data(),
                               reinterpret_cast<uint8_t*>(values.data()), &buffered, &column);
    if (count == 0) break;
    for (const int16_t level : std::span(repetitions).first(count)) {
      length = level == 0 ? 1 : length + 1;
      longest = std::max(longest, length);
    }
  }
  return longest;
}

// How many rows may be unpacked at once. A few bytes of Parquet can hold a list of any length, and
// Arrow unpacks whole rows, so long columns are measured first.
arrow::Result<int64_t> SafeBatchSize(parquet::RowGroupReader& group) {
  const parquet::RowGroupMetaData& metadata = *group.metadata();
  int64_t total = 0;
  // The fields of a list's objects are equally long. For each list: one field, and how many.
  std::map<std::pair<const void*, int64_t>, std::pair<int, int64_t>> lists;
  for (int c = 0; c < metadata.num_columns(); ++c) {
    if (metadata.schema()->Column(c)->max_repetition_level() == 0) continue;
    const int64_t values = metadata.ColumnChunk(c)->num_values();
    total += std::clamp<int64_t>(values, 0, kMaxRecordValues + 1);
    ++lists.try_emplace({metadata.schema()->GetColumnRoot(c), values}, c, 0).first->second.second;
  }
  if (total <= kMaxRecordValues) return kRowsInBatch;
  int64_t longest = 1;
  for (const auto& [list, columns] : lists)
    longest += columns.second * LongestRow(*group.Column(columns.first));
  if (longest > kMaxRecordValues + 1) return arrow::Status::Invalid(kTooManyValues);
  return std::min<int64_t>(4 * kMaxRecordValues / longest, kRowsInBatch);
}

// A field of the schema, with its values in the current batch.
class Field {
 public:
  // A list of keys and values has its columns declared by its keys, so `is_pair` ones are not.
  Field(const arrow::DataType& type, const std::string& name, bool is_pair, NestedRows& rows)
      : is_list_(arrow::is_list_like(type.id())), is_pair_(is_pair) {
    if (!is_list_ && type.id() != arrow::Type::STRUCT) {
      path_ = rows.PathOf(name);
      if (!is_pair) rows.Declare(path_);
      return;
    }
    const auto is_pair_type = [](const arrow::DataType& element) {
      return element.num_fields() == 2 && element.field(0)->name() == "key" &&
             element.field(1)->name() == "value";
    };
    for (const auto& field : type.fields()) {
      children_.emplace_back(*field->type(),
                             is_list_ ? name : (name.empty() ? "" : name + ".") + field->name(),
                             is_pair || (is_list_ && is_pair_type(*field->type())), rows);
    }
  }

  // Makes text of the values that are wanted.
  arrow::Status Load(const std::shared_ptr<arrow::Array>& array, const NestedRows& rows) {
    array_ = array;
    is_wanted_ = children_.empty() && (is_pair_ || rows.IsWanted(path_));
    if (is_wanted_) return ToTexts(array).Value(&texts_);
    for (int c = 0; c < children_.size(); ++c) {
      ARROW_RETURN_NOT_OK(children_[c].Load(arrow::MakeArray(array->data()->child_data[c]), rows));
      is_wanted_ |= children_[c].is_wanted_;
    }
    return arrow::Status::OK();
  }

  void AddTo(int64_t index, NestedRows& rows) const {
    if (!is_wanted_) return;
    if (children_.empty()) {
      rows.Add(path_, texts_[index]);
    } else if (array_->IsValid(index) && is_list_) {
      AddList(index, rows);
    } else if (array_->IsValid(index)) {
      for (const Field& child : children_) child.AddTo(array_->offset() + index, rows);
    }
  }

 private:
  std::pair<int64_t, int64_t> Range(int64_t index) const {
    const auto of = [&](const auto& lists) {
      return std::pair<int64_t, int64_t>(lists.value_offset(index), lists.value_length(index));
    };
    if (array_->type_id() == arrow::Type::LARGE_LIST)
      return of(static_cast<const arrow::LargeListArray&>(*array_));
    if (array_->type_id() == arrow::Type::FIXED_SIZE_LIST)
      return of(static_cast<const arrow::FixedSizeListArray&>(*array_));
    return of(static_cast<const arrow::ListArray&>(*array_));
  }

  void AddList(int64_t index, NestedRows& rows) const {
    const Field& element = children_.front();
    const bool is_object = !element.is_list_ && !element.children_.empty();
    const auto [first, length] = Range(index);
    rows.OpenList();
    for (int64_t i = first; i < first + length && rows.fault().empty(); ++i) {
      if (is_object) rows.OpenElement();
      element.AddTo(i, rows);
      if (is_object) rows.Close();
    }
    rows.Close();
  }

  bool is_list_;
  bool is_pair_;
  NestedRows::Path path_ = 0;
  std::vector<Field> children_;
  std::shared_ptr<arrow::Array> array_;
  bool is_wanted_ = false;
  Texts texts_;
};

// What the sink or a limit refuses is kept apart from Arrow's errors.
class ParquetReader {
 public:
  ParquetReader(const Input& input, RowSink& sink) : input_(input), sink_(sink), rows_(sink) {}

  arrow::Status Read(const std::string& path) {
    ARROW_ASSIGN_OR_RAISE(const auto file, Seekable(path, input_));
    auto parquet = parquet::ParquetFileReader::Open(file);
    const parquet::SchemaDescriptor& columns = *parquet->metadata()->schema();
    for (int c = 0; c < columns.num_columns(); ++c) {
      size_t depth = 0;  // The middle level of a list does not count.
      for (const auto* node = columns.Column(c)->schema_node().get(); node->parent() != nullptr;
           node = node->parent())
        depth += node->is_repeated() ? 0 : 1;
      if (depth > kMaxDepth) return arrow::Status::Invalid(kTooDeep);
    }
    ARROW_ASSIGN_OR_RAISE(const auto reader, parquet::arrow::FileReader::Make(
                                                 arrow::default_memory_pool(), std::move(parquet)));
    std::shared_ptr<arrow::Schema> schema;
    ARROW_RETURN_NOT_OK(reader->GetSchema(&schema));
    Field root(*arrow::struct_(schema->fields()), "", false, rows_);
    if (!rows_.fault().empty()) return arrow::Status::Invalid(rows_.fault());
    for (int group = 0; group < reader->num_row_groups() && refusal.ok(); ++group) {
      ARROW_ASSIGN_OR_RAISE(const int64_t size,
                            SafeBatchSize(*reader->parquet_reader()->RowGroup(group)));
      reader->set_batch_size(size);
      ARROW_ASSIGN_OR_RAISE(const auto batches, reader->GetRecordBatchReader({group}));
      for (const auto& next : *batches) {
        ARROW_ASSIGN_OR_RAISE(const auto batch, next);
        ARROW_ASSIGN_OR_RAISE(const auto records, batch->ToStructArray());
        ARROW_RETURN_NOT_OK(AddBatch(records, root));
        if (!refusal.ok()) break;
      }
    }
    if (refusal.ok()) refusal = rows_.Announce(input_.name).status();  // If there were no rows.
    return arrow::Status::OK();
  }

  absl::Status refusal;

 private:
  arrow::Status AddBatch(const std::shared_ptr<arrow::Array>& records, Field& root) {
    std::vector<size_t> hashes(records->length());
    if (sink_.ComparesRows()) ARROW_RETURN_NOT_OK(HashesOf(*records).Value(&hashes));
    // New keys may change what the sink wants, so the batch is then built again.
    for (absl::StatusOr<bool> has_new_columns = true; *has_new_columns;) {
      rows_.Discard();
      ARROW_RETURN_NOT_OK(root.Load(records, rows_));
      for (int64_t r = 0; r < records->length(); ++r) {
        root.AddTo(r, rows_);
        if (!rows_.fault().empty()) return arrow::Status::Invalid(rows_.fault());
        rows_.EndRecord({input_.name, rows_before_ + r + 1, "row"},
                        sink_.ComparesRows() ? hashes[r] | 1 : 0);
      }
      has_new_columns = rows_.Announce(input_.name);
      refusal = has_new_columns.status();
      if (!refusal.ok()) return arrow::Status::OK();
    }
    rows_before_ += records->length();
    refusal = rows_.Flush();
    return arrow::Status::OK();
  }

  const Input& input_;
  RowSink& sink_;
  NestedRows rows_;
  size_t rows_before_ = 0;
};

}  // namespace

absl::Status ReadParquet(const std::string& path, const Input& input, RowSink& sink) {
  ParquetReader reader(input, sink);
  const absl::Status status = Catching("Parquet", [&] {
    const arrow::Status read = reader.Read(path);
    return read.ok() ? absl::OkStatus() : absl::DataLossError(read.message());
  });
  return status.ok() ? reader.refusal : input.Failure(status.message());
}

}  // namespace spare
