#pragma once

#include <optional>
#include <string>
#include <string_view>

// Single values, as exports and spreadsheets write them.
namespace spare {

// Why `id` cannot be an item's id, as a literal, or nothing if it can.
std::string_view FaultOfId(std::string_view id);

// Whether `text` is what a spreadsheet makes of a long number, such as 2.10381E+18.
bool IsRounded(std::string_view text);

// Whether `text` is empty, or a usual way to write that there is no value.
bool IsNull(std::string_view text);

// A finite number, with a point or a comma before its fraction and the other, or spaces, between
// its thousands. "1,234" is taken as a fraction, which at least gets its sign right.
std::optional<double> ParseNumber(std::string_view text);

// As ParseNumber, but nothing for "1,234", which could be either.
std::optional<double> CertainNumber(std::string_view text);

// A price above zero, without its currency, with a point before its fraction and nothing between
// its thousands. "1,234" could be either, and stays as it is. Returns nothing for any other text.
std::string PlainPrice(std::string_view text);

// Yes or no, for whether an item is available.
std::optional<bool> ParseAvailability(std::string_view text);

}  // namespace spare
