#pragma once

#include <string_view>

#include "absl/functional/function_ref.h"

namespace spare {

// Visits the words of UTF-8 text in any script, until `visit` returns false. Letter case and other
// ways to write one character are folded away, so "STRASSE" and "Straße" give the same word.
void ForEachWord(std::string_view text, absl::FunctionRef<bool(std::string_view)> visit);

}  // namespace spare
