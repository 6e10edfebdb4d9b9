#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "data/formats/input.h"

namespace spare {

// Reads text a block at a time, as UTF-8. A byte-order mark is dropped, and the last line gets an
// end.
class TextFile {
 public:
  // The longest line, or row of a table, that is read.
  static constexpr size_t kMaxLineBytes = size_t{16} << 20;

  // `encoding` is a name that iconv knows, or empty for UTF-8.
  static absl::StatusOr<TextFile> Open(Input input, const std::string& encoding);

  const std::string& name() const { return input_.name; }

  // The text that has been read and not yet consumed. It may stop in the middle of a line.
  std::string_view text() const { return std::string_view(buffer_).substr(consumed_); }
  void Consume(size_t bytes) { consumed_ += bytes; }

  // Adds to text(), which starts on `line`. Returns false at the end of the file.
  absl::StatusOr<bool> ReadMore(size_t line);

  // Visits the rest of the lines, numbered from 1, and stops at the first error.
  absl::Status ForEachLine(absl::FunctionRef<absl::Status(std::string_view, const Place&)> visit);

  // Bad input in this file.
  absl::Status Error(std::string_view message) const;

 private:
  explicit TextFile(Input input) : input_(std::move(input)) {}

  // Moves what it can from undecoded_ to buffer_.
  void Decode();

  Input input_;
  std::shared_ptr<void> converter_;  // Null for UTF-8.
  std::string undecoded_;
  std::string buffer_;
  size_t consumed_ = 0;
  bool started_ = false;
  bool ended_ = false;
};

struct Line {
  std::string_view text;  // Without its end, which is LF, CRLF or CR.
  size_t length = 0;      // With it. 0 if there is no whole line.
};

Line FirstLine(std::string_view text);

}  // namespace spare
