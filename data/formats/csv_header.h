#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/formats/table.h"

namespace spare {

struct CsvHeader {
  char separator = ',';
  std::vector<std::string> columns;
  size_t bytes = 0;  // Before the first row.
  size_t lines = 0;

  // If the line looks like a row, the error to give should its names not do.
  absl::Status doubt;
};

// Takes as the header the line near the top of `text`, and the separator, that give the most names
// that `sink` knows. If columns are `given`, only the separator is looked for.
absl::StatusOr<CsvHeader> FindHeader(std::string_view text, std::span<const std::string> given,
                                     const RowSink& sink);

}  // namespace spare
