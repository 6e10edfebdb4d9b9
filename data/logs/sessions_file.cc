#include "data/logs/sessions_file.h"

#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "core/status.h"
#include "core/text.h"
#include "data/formats/text_file.h"
#include "data/formats/values.h"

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
  if (const std::string_view fault = FaultOfId(id); !fault.empty())
    return BadInput(Quoted(id), " is ", fault);
  return id;
}

absl::Status AddLine(std::string_view line, EventLog& log) {
  std::vector<std::string> ids;
  for (const std::string_view word :
       absl::StrSplit(line, absl::ByAsciiWhitespace(), absl::SkipEmpty())) {
    SPARE_ASSIGN_OR_RETURN(ids.emplace_back(), Decode(word));
  }
  log.account.rows += ids.size();
  log.Add(std::vector<std::string_view>(ids.begin(), ids.end()));
  return absl::OkStatus();
}

std::string Encode(std::string_view id) {
  std::string encoded;
  for (const char byte : id) {
    if (byte == '%' || byte == ' ' || absl::ascii_iscntrl(byte)) {
      absl::StrAppendFormat(&encoded, "%%%02X", byte);
    } else {
      encoded += byte;
    }
  }
  return encoded;
}

}  // namespace

bool IsSessionsFile(std::string_view path) {
  const std::string name = absl::AsciiStrToLower(path);
  return name.ends_with(".sessions") || name.ends_with(".sessions.gz") ||
         name.ends_with(".sessions.zst");
}

absl::Status ReadSessionsFile(const std::string& path, const std::string& encoding, EventLog& log) {
  SPARE_ASSIGN_OR_RETURN(Input input, Input::Open(path));
  SPARE_ASSIGN_OR_RETURN(TextFile file, TextFile::Open(std::move(input), encoding));
  return file.ForEachLine([&](std::string_view line, const Place& place) {
    const absl::Status status = AddLine(line, log);
    return status.ok() ? status : place.Error(status.message());
  });
}

void WriteSessions(const EventLog& log, std::ostream& out) {
  for (size_t s = 0; s < log.sessions.size(); ++s) {
    std::string line;
    for (const ItemIndex item : log.sessions[s])
      absl::StrAppend(&line, line.empty() ? "" : " ", Encode(log.catalog.id(item)));
    out << line << "\n";
  }
}

}  // namespace spare
