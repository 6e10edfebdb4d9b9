#include "data/sessions_file.h"

#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_split.h"
#include "core/status.h"
#include "core/text.h"
#include "data/text_file.h"

namespace spare {
namespace {

absl::StatusOr<std::string> Decode(std::string_view encoded) {
  std::string id;
  std::string byte;
  for (size_t i = 0; i < encoded.size(); ++i) {
    if (encoded[i] != '%') {
      id += encoded[i];
    } else if (i + 2 < encoded.size() && absl::HexStringToBytes(encoded.substr(i + 1, 2), &byte)) {
      id += byte;
      i += 2;
    } else {
      return BadInput("the id ", Quoted(encoded), " has a bare %; write it as %25");
    }
  }
  SPARE_RETURN_IF_ERROR(CheckId(id));
  return id;
}

absl::Status AddLine(std::string_view line, EventLog& log) {
  std::vector<std::string> ids;
  for (const std::string_view word :
       absl::StrSplit(line, absl::ByAsciiWhitespace(), absl::SkipEmpty())) {
    SPARE_ASSIGN_OR_RETURN(ids.emplace_back(), Decode(word));
  }
  log.Add(std::vector<std::string_view>(ids.begin(), ids.end()));
  return absl::OkStatus();
}

}  // namespace

absl::Status ReadSessionsFile(const std::string& path, EventLog& log) {
  SPARE_ASSIGN_OR_RETURN(TextFile file, TextFile::Open(path));
  for (size_t line = 1;;) {
    const auto [text, length] = FirstLine(file.text());
    if (length > 0) {
      const absl::Status status = AddLine(text, log);
      if (!status.ok()) return file.Error(line, status.message());
      file.Consume(length);
      ++line;
    } else if (file.text().size() > TextFile::kMaxLineBytes) {
      return file.Error(line, "the line is longer than 16 MiB");
    } else {
      SPARE_ASSIGN_OR_RETURN(const bool more, file.ReadMore());
      if (!more) return absl::OkStatus();
    }
  }
}

}  // namespace spare
