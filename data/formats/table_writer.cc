#include "data/formats/table_writer.h"

#include <unistd.h>

#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "arrow/array/builder_binary.h"
#include "arrow/array/builder_primitive.h"
#include "arrow/csv/writer.h"
#include "arrow/io/buffered.h"
#include "arrow/io/file.h"
#include "arrow/ipc/writer.h"
#include "arrow/record_batch.h"
#include "arrow/table_builder.h"
#include "core/status.h"
#include "core/text.h"
#include "nlohmann/json.hpp"
#include "parquet/arrow/writer.h"

namespace spare {
namespace {

enum class Format : uint8_t { kCsv, kJsonLines, kParquet };

constexpr int64_t kRowsInBatch = 1 << 16;

std::string AsText(std::string_view text) {
  int64_t number = 0;
  const bool may_run = !text.empty() && absl::StrContains("=+-@\t\r", text.front()) &&
                       !(text.front() == '-' && absl::SimpleAtoi(text, &number));
  return absl::StrCat(may_run ? "'" : "", text);
}

class FileWriter : public TableWriter {
 public:
  FileWriter(const std::string& path, Format format)
      : path_(path), partial_(absl::StrCat(path, ".", getpid(), ".partial")), format_(format) {}

  ~FileWriter() override { unlink(partial_.c_str()); }

  absl::Status Start(std::span<const Column> columns) { return Check(Create(columns)); }

  absl::Status Add(std::span<const Value> row) override {
    return Check(format_ == Format::kJsonLines ? AddLine(row) : AddToBatch(row));
  }

  absl::Status Finish() override { return Check(Close()); }

 private:
  absl::Status Check(const arrow::Status& status) const {
    return status.ok() ? absl::OkStatus()
                       : absl::InternalError(absl::StrCat("cannot write ", Printable(path_), ": ",
                                                          Printable(status.ToString())));
  }

  arrow::Status Create(std::span<const Column> columns) {
    arrow::FieldVector fields;
    for (const auto& [name, like] : columns) {
      const std::array types = {arrow::utf8(), arrow::int32(), arrow::float32()};
      fields.push_back(
          arrow::field(format_ == Format::kCsv ? AsText(name) : name, types[like.index()]));
      keys_.push_back(absl::StrCat(keys_.empty() ? "{" : ",", nlohmann::json(name).dump(), ":"));
    }
    const auto schema = arrow::schema(fields);
    arrow::MemoryPool* const pool = arrow::default_memory_pool();
    ARROW_ASSIGN_OR_RAISE(const auto file, arrow::io::FileOutputStream::Open(partial_));
    ARROW_ASSIGN_OR_RAISE(stream_, arrow::io::BufferedOutputStream::Create(1 << 20, pool, file));
    ARROW_ASSIGN_OR_RAISE(batch_, arrow::RecordBatchBuilder::Make(schema, pool));
    if (format_ == Format::kCsv) return arrow::csv::MakeCSVWriter(stream_, schema).Value(&csv_);
    if (format_ == Format::kJsonLines) return arrow::Status::OK();
    return parquet::arrow::FileWriter::Open(*schema, pool, stream_).Value(&parquet_);
  }

  arrow::Status AddLine(std::span<const Value> row) {
    std::string line;
    for (size_t c = 0; c < row.size(); ++c) {
      const auto* text = std::get_if<std::string_view>(&row[c]);
      const auto* whole = std::get_if<int32_t>(&row[c]);
      line += keys_[c];
      line += text != nullptr    ? nlohmann::json(*text).dump()
              : whole != nullptr ? absl::StrCat(*whole)
                                 : absl::StrCat(std::get<float>(row[c]));
    }
    return stream_->Write(line += "}\n");
  }

  arrow::Status AddToBatch(std::span<const Value> row) {
    for (int c = 0; c < row.size(); ++c) {
      if (const auto* text = std::get_if<std::string_view>(&row[c])) {
        auto& builder = *batch_->GetFieldAs<arrow::StringBuilder>(c);
        ARROW_RETURN_NOT_OK(format_ == Format::kCsv ? builder.Append(AsText(*text))
                                                    : builder.Append(*text));
        bytes_ += text->size();
      } else if (const auto* whole = std::get_if<int32_t>(&row[c])) {
        ARROW_RETURN_NOT_OK(batch_->GetFieldAs<arrow::Int32Builder>(c)->Append(*whole));
      } else {
        ARROW_RETURN_NOT_OK(
            batch_->GetFieldAs<arrow::FloatBuilder>(c)->Append(std::get<float>(row[c])));
      }
    }
    return batch_->GetField(0)->length() < kRowsInBatch && bytes_ < (16 << 20) ? arrow::Status::OK()
                                                                               : Flush();
  }

  arrow::Status Flush() {
    bytes_ = 0;
    ARROW_ASSIGN_OR_RAISE(const auto batch, batch_->Flush());
    if (csv_ != nullptr) return csv_->WriteRecordBatch(*batch);
    return parquet_ != nullptr ? parquet_->WriteRecordBatch(*batch) : arrow::Status::OK();
  }

  arrow::Status Close() {
    ARROW_RETURN_NOT_OK(Flush());
    if (parquet_ != nullptr) ARROW_RETURN_NOT_OK(parquet_->Close());
    ARROW_RETURN_NOT_OK(stream_->Close());
    std::error_code error;
    std::filesystem::rename(partial_, path_, error);
    return error ? arrow::Status::IOError(error.message()) : arrow::Status::OK();
  }

  std::string path_;
  std::string partial_;
  Format format_;
  std::vector<std::string> keys_;  // What comes before each value in a line of JSON.
  std::shared_ptr<arrow::io::OutputStream> stream_;
  std::unique_ptr<arrow::RecordBatchBuilder> batch_;
  size_t bytes_ = 0;  // Of the texts in it.
  std::shared_ptr<arrow::ipc::RecordBatchWriter> csv_;
  std::unique_ptr<parquet::arrow::FileWriter> parquet_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<TableWriter>> TableWriter::Open(const std::string& path,
                                                               std::span<const Column> columns) {
  const std::string ending =
      absl::AsciiStrToLower(std::filesystem::path(path).extension().string());
  if (!IsAmong(ending, ".csv .jsonl .ndjson .parquet") || absl::StrContains(path, "://"))
    return BadInput("--out must be a local file that ends in .csv, .jsonl or .parquet, not ",
                    Quoted(path));
  auto writer = std::make_unique<FileWriter>(path, ending == ".csv"       ? Format::kCsv
                                                   : ending == ".parquet" ? Format::kParquet
                                                                          : Format::kJsonLines);
  if (const absl::Status status = writer->Start(columns); !status.ok())
    return BadInput(status.message());
  return writer;
}

}  // namespace spare
