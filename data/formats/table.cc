#include "data/formats/table.h"

#include "absl/strings/ascii.h"
#include "core/status.h"

namespace spare {

absl::Status ReadTable(const std::string& path, const std::string& encoding, RowSink& sink) {
  SPARE_ASSIGN_OR_RETURN(Input input, Input::Open(path));
  if (input.is_parquet) return ReadParquet(path, input, sink);
  SPARE_ASSIGN_OR_RETURN(TextFile file, TextFile::Open(std::move(input), encoding));
  const std::string_view start = absl::StripLeadingAsciiWhitespace(file.text());
  if (start.starts_with('[') &&
      absl::StripLeadingAsciiWhitespace(start.substr(1)).starts_with('{')) {
    return file.Error("this is one JSON array; save it as JSON Lines, with an object on each line");
  }
  if (start.starts_with("<?xml") || start.starts_with("<rss") || start.starts_with("<feed"))
    return ReadXml(file, sink);
  return start.starts_with('{') ? ReadJsonLines(file, sink) : ReadCsv(file, sink);
}

}  // namespace spare
