#include <array>
#include <charconv>
#include <cmath>
#include <filesystem>

#include "arrow/array.h"
#include "arrow/buffer.h"
#include "arrow/compute/cast.h"
#include "arrow/io/file.h"
#include "arrow/io/memory.h"
#include "arrow/record_batch.h"
#include "core/catalog.h"
#include "core/status.h"
#include "data/table.h"
#include "parquet/arrow/reader.h"
#include "parquet/arrow/schema.h"

namespace spare {
namespace {

using Texts = std::vector<std::string>;

// Without an exponent or a ".0", so that an id or a time is what it would be as a whole number.
template <typename Array>
Texts FloatTexts(const Array& array) {
  Texts texts(array.length());
  std::array<char, 400> digits{};
  for (int64_t i = 0; i < array.length(); ++i) {
    if (array.IsNull(i) || std::isnan(array.Value(i))) continue;
    texts[i].assign(
        digits.data(),
        std::to_chars(digits.begin(), digits.end(), array.Value(i), std::chars_format::fixed).ptr);
  }
  return texts;
}

arrow::Result<Texts> ToTexts(std::shared_ptr<arrow::Array> array);

template <typename Array>
arrow::Result<Texts> ListTexts(const Array& lists) {
  ARROW_ASSIGN_OR_RAISE(const Texts values, ToTexts(lists.values()));
  Texts texts(lists.length());
  for (int64_t i = 0; i < lists.length(); ++i) {
    for (const std::string& value :
         std::span(values).subspan(lists.value_offset(i), lists.value_length(i))) {
      if (!texts[i].empty()) texts[i] += Catalog::kValueSeparator;
      texts[i] += value;
    }
  }
  return texts;
}

arrow::Result<Texts> ToTexts(std::shared_ptr<arrow::Array> array) {
  const arrow::Type::type type = array->type_id();
  if (type == arrow::Type::DOUBLE)
    return FloatTexts(static_cast<const arrow::DoubleArray&>(*array));
  if (type == arrow::Type::FLOAT) return FloatTexts(static_cast<const arrow::FloatArray&>(*array));
  if (type == arrow::Type::LIST) return ListTexts(static_cast<const arrow::ListArray&>(*array));
  if (type == arrow::Type::LARGE_LIST)
    return ListTexts(static_cast<const arrow::LargeListArray&>(*array));
  if (type == arrow::Type::TIMESTAMP) {  // Its values are in UTC, whatever zone it shows them in.
    const auto unit = static_cast<const arrow::TimestampType&>(*array->type()).unit();
    ARROW_ASSIGN_OR_RAISE(array, array->View(arrow::timestamp(unit)));
  }
  ARROW_ASSIGN_OR_RAISE(array, arrow::compute::Cast(*array, arrow::large_utf8()));
  ARROW_RETURN_NOT_OK(array->ValidateFull());
  const auto& strings = static_cast<const arrow::LargeStringArray&>(*array);
  Texts texts(strings.length());
  for (int64_t i = 0; i < strings.length(); ++i) {
    if (strings.IsValid(i)) texts[i] = strings.GetView(i);
  }
  return texts;
}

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

// `refusal` receives any error of the sink's.
arrow::Status ReadRows(const std::string& path, const Input& input, RowSink& sink,
                       absl::Status& refusal) {
  ARROW_ASSIGN_OR_RAISE(const auto file, Seekable(path, input));
  ARROW_ASSIGN_OR_RAISE(const auto reader,
                        parquet::arrow::OpenFile(file, arrow::default_memory_pool()));
  std::vector<std::string> columns;
  std::vector<int> leaves;
  for (const parquet::arrow::SchemaField& field : reader->manifest().schema_fields) {
    const bool is_list = arrow::is_var_length_list(field.field->type()->id());
    const parquet::arrow::SchemaField& leaf = is_list ? field.children.front() : field;
    if (!leaf.is_leaf()) continue;
    columns.push_back(field.field->name());
    leaves.push_back(leaf.column_index);
  }
  refusal = WithContext(sink.SetColumns(columns), input.name);
  if (!refusal.ok()) return arrow::Status::OK();
  std::vector<size_t> wanted;
  std::vector<int> wanted_leaves;
  for (size_t column = 0; column < columns.size(); ++column) {
    if (!sink.Wants(column)) continue;
    wanted.push_back(column);
    wanted_leaves.push_back(leaves[column]);
  }

  Place place = {input.name, 1, "row"};
  std::vector<std::string_view> row(columns.size());
  std::vector<Texts> texts(wanted.size());
  for (int group = 0; group < reader->num_row_groups(); ++group) {
    ARROW_ASSIGN_OR_RAISE(const auto batches, reader->GetRecordBatchReader({group}, wanted_leaves));
    for (const auto& next : *batches) {
      ARROW_ASSIGN_OR_RAISE(const auto batch, next);
      for (int i = 0; i < wanted.size(); ++i) {
        ARROW_ASSIGN_OR_RAISE(texts[i], ToTexts(batch->column(i)));
      }
      for (int64_t r = 0; r < batch->num_rows(); ++r, ++place.number) {
        for (size_t i = 0; i < wanted.size(); ++i) row[wanted[i]] = texts[i][r];
        refusal = sink.Add(row, place);
        if (!refusal.ok()) return arrow::Status::OK();
      }
    }
  }
  return arrow::Status::OK();
}

}  // namespace

absl::Status ReadParquet(const std::string& path, const Input& input, RowSink& sink) {
  absl::Status refusal;
  const absl::Status status = Catching("Parquet", [&] {
    const arrow::Status read = ReadRows(path, input, sink, refusal);
    return read.ok() ? absl::OkStatus() : absl::DataLossError(read.message());
  });
  return status.ok() ? refusal : input.Failure(status.message());
}

}  // namespace spare
