#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace arrow::io {
class InputStream;
class RandomAccessFile;
}  // namespace arrow::io

namespace spare {

// Replaces each folder with the files in and below it, in the order of their names. Names that
// start with "." or "_" are a writer's bookkeeping, and are passed over. A file given twice is an
// error.
absl::StatusOr<std::vector<std::string>> ListFiles(std::span<const std::string> paths);

// Calls `read` for each file, and returns how many were empty. Those are passed over, since Spark
// and its like write one for an empty partition, unless all are.
absl::StatusOr<size_t> ReadEach(std::span<const std::string> files,
                                absl::FunctionRef<absl::Status(const std::string&)> read);

// The bytes of a file or an s3:// object, or of standard input for "-", unpacked if they are gzip
// or zstd.
struct Input {
  static absl::StatusOr<Input> Open(const std::string& path);

  // A failure to read it. That is bad input, unless object storage failed and a retry may succeed.
  absl::Status Failure(std::string_view message) const;

  std::string name;  // For messages.
  std::shared_ptr<arrow::io::InputStream> stream;
  std::shared_ptr<arrow::io::RandomAccessFile> object;  // Null unless it is in a bucket.
  bool is_parquet = false;
};

// When a file was last written. For standard input, now.
absl::StatusOr<absl::Time> SavedAt(const std::string& path);

// A line of a text file, or a row of a Parquet file.
struct Place {
  std::string_view file;
  size_t number;
  std::string_view unit = "line";
  size_t position = 0;  // From 1, if the row comes from a list of ids.

  std::string Text() const;
  absl::Status Error(std::string_view message) const;
};

}  // namespace spare
