#pragma once

#include <memory>
#include <string>
#include <vector>

#include "arrow/result.h"
#include "arrow/type_fwd.h"

namespace spare {

using Texts = std::vector<std::string>;

// The values of an array that is not nested, with a null as empty. A whole number has no fraction,
// whatever its type, and a time is in UTC.
arrow::Result<Texts> ToTexts(std::shared_ptr<arrow::Array> array);

// A hash of each value, whatever its type.
arrow::Result<std::vector<size_t>> HashesOf(const arrow::Array& array);

}  // namespace spare
