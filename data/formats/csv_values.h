#pragma once

#include <string_view>
#include <vector>

#include "arrow/csv/options.h"
#include "arrow/csv/parser.h"

namespace spare {

arrow::csv::ParseOptions ParseOptions(char separator);

// The parsed values, row after row. They last as long as the parser.
std::vector<std::string_view> Values(const arrow::csv::BlockParser& parser);

}  // namespace spare
