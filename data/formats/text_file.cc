#include "data/formats/text_file.h"

#include <iconv.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "arrow/io/interfaces.h"
#include "arrow/result.h"
#include "core/status.h"
#include "core/text.h"
#include "data/formats/other_formats.h"

namespace spare {
namespace {

constexpr size_t kBlockBytes = size_t{1} << 20;
constexpr size_t kLongestCharacter = 4;
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

}  // namespace

absl::StatusOr<TextFile> TextFile::Open(Input input, const std::string& encoding) {
  TextFile file(std::move(input));
  if (!encoding.empty()) {
    iconv_t converter = iconv_open("UTF-8", encoding.c_str());
    if (reinterpret_cast<intptr_t>(converter) == -1) {
      return BadInput("there is no --encoding ", Quoted(encoding),
                      "; try windows-1252, latin1 or utf-16");
    }
    file.converter_.reset(converter, iconv_close);
  }
  SPARE_RETURN_IF_ERROR(file.ReadMore(1).status());
  if (file.text().starts_with(kByteOrderMark)) file.Consume(kByteOrderMark.size());
  if (file.text().find_first_not_of(" \t\r\n") == std::string_view::npos && file.ended_) {
    return WithCause(Cause::kEmptyFile, file.Error("the file is empty"));
  }
  if (file.text().substr(0, 4096).find('\0') != std::string_view::npos) {
    return Place{file.name(), 1}.Error(
        "there are zero bytes; if this is text, name its --encoding, such as utf-16le");
  }
  return file;
}

void TextFile::Decode() {
  if (converter_ == nullptr) {
    const size_t valid = Utf8Prefix(undecoded_);
    buffer_.append(undecoded_, 0, valid);
    undecoded_.erase(0, valid);
    return;
  }
  char* from = undecoded_.data();
  size_t left = undecoded_.size();
  size_t room = kLongestCharacter * left;
  buffer_.resize(buffer_.size() + room);
  char* to = buffer_.data() + buffer_.size() - room;
  iconv(converter_.get(), &from, &left, &to, &room);
  buffer_.resize(buffer_.size() - room);
  undecoded_.erase(0, undecoded_.size() - left);
}

absl::StatusOr<bool> TextFile::ReadMore(size_t line) {
  if (ended_) return false;
  buffer_.erase(0, consumed_);
  consumed_ = 0;
  // The further turns take a byte each, so as never to stop between the two halves of a line end.
  for (size_t wanted = kBlockBytes, turns = 0; turns <= kLongestCharacter; wanted = 1, ++turns) {
    const size_t kept = undecoded_.size();
    undecoded_.resize(kept + wanted);
    const arrow::Result<int64_t> count =
        input_.stream->Read(static_cast<int64_t>(wanted), &undecoded_[kept]);
    if (!count.ok()) return input_.Failure(count.status().message());
    undecoded_.resize(kept + *count);
    ended_ = *count < wanted;
    if (!std::exchange(started_, true) && !OtherFormat(undecoded_).empty())
      return input_.Failure(OtherFormat(undecoded_));
    Decode();
    if (ended_ || !buffer_.ends_with('\r')) break;
  }
  if (undecoded_.size() >= (ended_ ? 1 : kLongestCharacter)) {
    line += std::max(std::ranges::count(buffer_, '\n'), std::ranges::count(buffer_, '\r'));
    return Place{name(), line}.Error(absl::StrCat(
        Quoted(undecoded_.substr(0, 8)),
        converter_ == nullptr
            ? " is not UTF-8; name the file's --encoding, such as windows-1252 or utf-16"
            : " is not in this --encoding"));
  }
  if (ended_ && !buffer_.ends_with('\n')) buffer_ += '\n';
  return true;
}

absl::Status TextFile::ForEachLine(
    absl::FunctionRef<absl::Status(std::string_view, const Place&)> visit) {
  for (Place place = {name(), 1};;) {
    const Line line = FirstLine(text());
    if ((line.length > 0 ? line.text : text()).size() > kMaxLineBytes)
      return place.Error("the line is longer than 16 MiB");
    if (line.length > 0) {
      SPARE_RETURN_IF_ERROR(visit(line.text, place));
      Consume(line.length);
      ++place.number;
    } else {
      SPARE_ASSIGN_OR_RETURN(const bool more, ReadMore(place.number));
      if (!more) return absl::OkStatus();
    }
  }
}

absl::Status TextFile::Error(std::string_view message) const {
  return BadInput(name(), ": ", message);
}

Line FirstLine(std::string_view text) {
  // A block at a time, since a file may have only one of the two.
  constexpr size_t kBlock = 1024;
  size_t end = text.size();
  for (size_t first = 0; first < text.size() && end == text.size(); first += kBlock) {
    const std::string_view block = text.substr(first, kBlock);
    const size_t feed = block.find('\n');
    const size_t found = std::min(feed, block.substr(0, feed).find('\r'));
    if (found != std::string_view::npos) end = first + found;
  }
  if (end == text.size()) return {};
  return {text.substr(0, end), end + (text.substr(end, 2) == "\r\n" ? 2 : 1)};
}

}  // namespace spare
