#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/time/time.h"

namespace spare {

bool IsUtf8(std::string_view text);

// How many of the first bytes are whole UTF-8 characters.
size_t Utf8Prefix(std::string_view text);

// Returns a name in lower case, without spaces or punctuation, for comparing it with usual names.
std::string Simplified(std::string_view name);

// The words of a name in lower case. "costPrice" and "cost_price" both have two.
std::vector<std::string> WordsOf(std::string_view name);

// Whether `word` is one of `words`, which are separated by spaces.
bool IsAmong(std::string_view word, std::string_view words);

// Returns users' text fit for a terminal or a log line: control characters and bytes that are not
// UTF-8 are written as escapes.
std::string Printable(std::string_view text);

// Returns the start of users' text, printable and in quotes, for a message.
std::string Quoted(std::string_view text);

// To the second, in UTC, for people.
std::string TimeText(absl::Time time);

}  // namespace spare
