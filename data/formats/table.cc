#include "data/formats/table.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/status.h"

namespace spare {

absl::Status ReadTable(const std::string& path, const TableOptions& options, RowSink& sink) {
  SPARE_ASSIGN_OR_RETURN(Input input, Input::Open(path));
  if (input.is_parquet) return ReadParquet(path, input, sink);
  SPARE_ASSIGN_OR_RETURN(TextFile file, TextFile::Open(std::move(input), options.encoding));
  const std::string_view start = absl::StripLeadingAsciiWhitespace(file.text());
  if (start.starts_with('[') &&
      absl::StripLeadingAsciiWhitespace(start.substr(1)).starts_with('{')) {
    return file.Error("this is one JSON array; save it as JSON Lines, with an object on each line");
  }
  if (absl::StartsWithIgnoreCase(start, "<!doctype html") ||
      absl::StartsWithIgnoreCase(start, "<html"))
    return file.Error(
        "this is an HTML page, as a failed download may leave; export the file again");
  if (start.starts_with("<?xml") || start.starts_with("<rss") || start.starts_with("<feed") ||
      start.starts_with("<products"))
    return ReadXml(file, sink);
  return start.starts_with('{') ? ReadJsonLines(file, sink) : ReadCsv(file, options, sink);
}

}  // namespace spare
