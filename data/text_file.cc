#include "data/text_file.h"

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "core/item.h"
#include "core/status.h"
#include "core/text.h"

namespace spare {
namespace {

constexpr size_t kBlockBytes = size_t{1} << 20;
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

absl::Status CannotRead(std::string_view path) {
  const std::string cause = std::generic_category().message(errno);
  return BadInput("cannot read ", Printable(path), ": ", cause);
}

}  // namespace

absl::StatusOr<TextFile> TextFile::Open(const std::string& path) {
  Handle handle(std::fopen(path.c_str(), "rb"), std::fclose);
  if (handle == nullptr) return CannotRead(path);
  TextFile file(path, std::move(handle));
  SPARE_RETURN_IF_ERROR(file.ReadMore().status());
  if (file.text().starts_with(kByteOrderMark)) file.Consume(kByteOrderMark.size());
  if (file.text().find_first_not_of(" \t\r\n") == std::string_view::npos && file.ended_) {
    return file.Error("the file is empty");
  }
  if (file.text().substr(0, 4096).find('\0') != std::string_view::npos) {
    return file.Error("this is not UTF-8 text; unpack it, or save it as UTF-8 CSV");
  }
  return file;
}

absl::StatusOr<bool> TextFile::ReadMore() {
  if (ended_) return false;
  buffer_.erase(0, consumed_);
  consumed_ = 0;
  const size_t kept = buffer_.size();
  buffer_.resize(kept + kBlockBytes);
  buffer_.resize(kept + std::fread(&buffer_[kept], 1, kBlockBytes, file_.get()));
  // Never stop between the two halves of a line end.
  if (buffer_.ends_with('\r')) {
    const int next = std::fgetc(file_.get());
    if (next != EOF) buffer_ += static_cast<char>(next);
  }
  if (std::ferror(file_.get()) != 0) return CannotRead(path_);
  ended_ = std::feof(file_.get()) != 0;
  if (ended_ && !buffer_.ends_with('\n')) buffer_ += '\n';
  return true;
}

absl::Status TextFile::Error(std::string_view message) const {
  return BadInput(Printable(path_), ": ", message);
}

absl::Status TextFile::Error(size_t line, std::string_view message) const {
  return BadInput(Printable(path_), ", line ", line, ": ", message);
}

Line FirstLine(std::string_view text) {
  const size_t end =
      std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }) - text.begin();
  if (end == text.size()) return {};
  return {text.substr(0, end), end + (text.substr(end, 2) == "\r\n" ? 2 : 1)};
}

absl::Status CheckId(std::string_view id) {
  if (id.size() > kMaxIdBytes) {
    return BadInput("the id ", Quoted(id), " is longer than ", kMaxIdBytes, " bytes");
  }
  if (!IsUtf8(id)) return BadInput("the id ", Quoted(id), " is not UTF-8; save the file as UTF-8");
  return absl::OkStatus();
}

}  // namespace spare
