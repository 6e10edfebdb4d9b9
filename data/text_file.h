#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace spare {

// Reads a UTF-8 file a block at a time. A byte-order mark is dropped, and the last line gets an
// end.
class TextFile {
 public:
  // The longest line, or row of a table, that is read.
  static constexpr size_t kMaxLineBytes = size_t{16} << 20;

  static absl::StatusOr<TextFile> Open(const std::string& path);

  // The text that has been read and not yet consumed. It may stop in the middle of a line.
  std::string_view text() const { return std::string_view(buffer_).substr(consumed_); }
  void Consume(size_t bytes) { consumed_ += bytes; }

  // Adds to text(). Returns false at the end of the file.
  absl::StatusOr<bool> ReadMore();

  // Bad input, in this file or on one of its lines.
  absl::Status Error(std::string_view message) const;
  absl::Status Error(size_t line, std::string_view message) const;

 private:
  using Handle = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

  TextFile(std::string path, Handle file) : path_(std::move(path)), file_(std::move(file)) {}

  std::string path_;
  Handle file_;
  std::string buffer_;
  size_t consumed_ = 0;
  bool ended_ = false;
};

struct Line {
  std::string_view text;  // Without its end, which is LF, CRLF or CR.
  size_t length = 0;      // With it. 0 if there is no whole line.
};

Line FirstLine(std::string_view text);

// Says why `id` cannot be an item's id, if it cannot.
absl::Status CheckId(std::string_view id);

}  // namespace spare
