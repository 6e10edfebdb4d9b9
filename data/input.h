#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace arrow::io {
class InputStream;
}

namespace spare {

// Replaces each folder with the files in and below it, in the order of their names. Names that
// start with "." or "_" are a writer's bookkeeping, and are passed over. A file given twice is an
// error.
absl::StatusOr<std::vector<std::string>> ListFiles(std::span<const std::string> paths);

// The bytes of a file, or of standard input for "-", unpacked if they are gzip or zstd.
struct Input {
  static absl::StatusOr<Input> Open(const std::string& path);

  std::string name;  // For messages.
  std::shared_ptr<arrow::io::InputStream> stream;
  bool is_parquet = false;
};

// A line of a text file, or a row of a Parquet file.
struct Place {
  std::string_view file;
  size_t number;
  std::string_view unit = "line";

  std::string Text() const;
  absl::Status Error(std::string_view message) const;
};

}  // namespace spare
