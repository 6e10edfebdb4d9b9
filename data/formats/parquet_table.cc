#include <array>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <numeric>

#include "arrow/array.h"
#include "arrow/buffer.h"
#include "arrow/compute/cast.h"
#include "arrow/io/file.h"
#include "arrow/io/memory.h"
#include "arrow/record_batch.h"
#include "arrow/scalar.h"
#include "core/catalog.h"
#include "core/hash.h"
#include "core/status.h"
#include "data/formats/table.h"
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

// A hash of each value, whatever its type.
arrow::Result<std::vector<size_t>> HashesOf(const arrow::Array& array) {
  std::vector<size_t> hashes(array.length());
  const auto add_lists = [&](const auto& lists) {
    ARROW_ASSIGN_OR_RAISE(const std::vector<size_t> inner, HashesOf(*lists.values()));
    for (int64_t i = 0; i < array.length(); ++i) {
      for (const size_t hash :
           std::span(inner).subspan(lists.value_offset(i), lists.value_length(i)))
        hashes[i] = Mix(hashes[i] + hash);
    }
    return arrow::Status::OK();
  };
  const std::hash<std::string_view> hash;
  const int width = array.type_id() == arrow::Type::DICTIONARY ? 0 : array.type()->byte_width();
  if (const auto* lists = dynamic_cast<const arrow::ListArray*>(&array)) {
    ARROW_RETURN_NOT_OK(add_lists(*lists));
  } else if (const auto* large = dynamic_cast<const arrow::LargeListArray*>(&array)) {
    ARROW_RETURN_NOT_OK(add_lists(*large));
  } else if (const auto* structs = dynamic_cast<const arrow::StructArray*>(&array)) {
    for (const auto& field : structs->fields()) {
      ARROW_ASSIGN_OR_RAISE(const std::vector<size_t> inner, HashesOf(*field));
      for (int64_t i = 0; i < array.length(); ++i) hashes[i] = Mix(hashes[i] + inner[i]);
    }
  } else if (const auto* texts = dynamic_cast<const arrow::BinaryArray*>(&array)) {
    for (int64_t i = 0; i < array.length(); ++i) hashes[i] = hash(texts->GetView(i));
  } else if (width > 0) {
    const char* const bytes = array.data()->GetValues<char>(1, array.offset() * width);
    for (int64_t i = 0; i < array.length(); ++i)
      hashes[i] = hash({bytes + i * width, static_cast<size_t>(width)});
  } else {
    for (int64_t i = 0; i < array.length(); ++i) {
      ARROW_ASSIGN_OR_RAISE(const auto scalar, array.GetScalar(i));
      hashes[i] = hash(scalar->ToString());
    }
  }
  for (int64_t i = 0; i < array.length(); ++i) hashes[i] = array.IsNull(i) ? 1 : hashes[i];
  return hashes;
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

// Where each field of a batch goes in a row, or nothing for one that is only hashed.
using Targets = std::vector<std::optional<size_t>>;

// `refusal` receives any error of the sink's.
arrow::Status AddRows(const arrow::RecordBatch& batch, const Targets& targets, size_t columns,
                      RowSink& sink, Place& place, absl::Status& refusal) {
  std::vector<std::pair<size_t, Texts>> texts;
  std::vector<size_t> others;
  for (int field = 0; field < batch.num_columns(); ++field) {
    if (const std::optional<size_t> column = targets[field]) {
      ARROW_ASSIGN_OR_RAISE(texts.emplace_back(*column, Texts()).second,
                            ToTexts(batch.column(field)));
      continue;
    }
    ARROW_ASSIGN_OR_RAISE(const std::vector<size_t> hashes, HashesOf(*batch.column(field)));
    others.resize(hashes.size());
    for (size_t r = 0; r < hashes.size(); ++r) others[r] = Mix(others[r] + hashes[r]);
  }
  std::vector<std::string_view> row(columns + (others.empty() ? 0 : 1));
  for (int64_t r = 0; r < batch.num_rows() && refusal.ok(); ++r, ++place.number) {
    for (const auto& [column, values] : texts) row[column] = values[r];
    if (!others.empty()) row.back() = {reinterpret_cast<const char*>(&others[r]), sizeof(size_t)};
    refusal = sink.Add(row, place);
  }
  return arrow::Status::OK();
}

arrow::Status ReadRows(const std::string& path, const Input& input, RowSink& sink,
                       absl::Status& refusal) {
  ARROW_ASSIGN_OR_RAISE(const auto file, Seekable(path, input));
  ARROW_ASSIGN_OR_RAISE(const auto reader,
                        parquet::arrow::OpenFile(file, arrow::default_memory_pool()));
  std::vector<std::string> columns;
  std::vector<int> leaves;
  Targets all;
  for (const parquet::arrow::SchemaField& field : reader->manifest().schema_fields) {
    const bool is_list = arrow::is_var_length_list(field.field->type()->id());
    const parquet::arrow::SchemaField& leaf = is_list ? field.children.front() : field;
    all.push_back(leaf.is_leaf() ? std::optional(columns.size()) : std::nullopt);
    if (!leaf.is_leaf()) continue;
    columns.push_back(field.field->name());
    leaves.push_back(leaf.column_index);
  }
  refusal = WithContext(sink.SetColumns(columns), input.name);
  if (!refusal.ok()) return arrow::Status::OK();
  Targets targets;
  std::vector<int> read;
  for (const std::optional<size_t> column : all) {
    const bool is_wanted = column && sink.Wants(*column);
    if (is_wanted) read.push_back(leaves[*column]);
    if (is_wanted || sink.ComparesRows()) targets.push_back(is_wanted ? column : std::nullopt);
  }
  if (sink.ComparesRows()) {
    read.resize(reader->manifest().descr->num_columns());
    std::iota(read.begin(), read.end(), 0);
  }

  Place place = {input.name, 1, "row"};
  for (int group = 0; group < reader->num_row_groups(); ++group) {
    ARROW_ASSIGN_OR_RAISE(const auto batches, reader->GetRecordBatchReader({group}, read));
    for (const auto& next : *batches) {
      ARROW_ASSIGN_OR_RAISE(const auto batch, next);
      ARROW_RETURN_NOT_OK(AddRows(*batch, targets, columns.size(), sink, place, refusal));
      if (!refusal.ok()) return arrow::Status::OK();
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
