#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

// Single values, as exports and spreadsheets write them.
namespace spare {

// Why `id` cannot be an item's id, as a literal, or nothing if it can.
std::string_view FaultOfId(std::string_view id);

// Whether `text` is what a spreadsheet makes of a long number, such as 2.10381E+18.
bool IsRounded(std::string_view text);

// "501" for "501.0", which is how a data frame writes a whole number. Any other text is unchanged.
std::string_view WithoutPointZero(std::string_view text);

// Whether `text` is empty, or a usual way to write that there is no value.
bool IsNull(std::string_view text);

// The same for an item's id, which may be "NA" or "null".
bool IsNoItem(std::string_view id);

// A finite number, with a point or a comma before its fraction and the other, or spaces, between
// its thousands. "1,234" is taken as a fraction, which at least gets its sign right.
std::optional<double> ParseNumber(std::string_view text);

// As ParseNumber, with any currency, but nothing for "1,234", which could be either. A currency
// can settle that, as in "$1,234" and "1.234 €".
std::optional<double> CertainNumber(std::string_view text);

// A date, with any time, as Unix seconds. Nothing for "01/02/2024", which could be two.
std::optional<double> CertainDate(std::string_view text);

// If the values are dates such as that, and together allow only one order of day and month,
// rewrites them as ISO 8601.
void SettleDates(std::span<std::string> values);

// A price above zero, without its currency, with a point before its fraction and nothing between
// its thousands. "1,234" could be either, and stays as it is. Returns nothing for any other text.
std::string PlainPrice(std::string_view text);

// A name without what it has in brackets at its end, as "Price (EUR)" has.
std::string_view WithoutUnit(std::string_view attribute);

enum class ValueForm : uint8_t { kText, kPrice, kList, kWords };

// What an attribute's name says of how its values are written.
ValueForm FormOf(std::string_view attribute);

// A value as it is kept, whether it came from a file or an update: a price without its currency,
// and a list with bars between its parts.
std::string PlainValue(ValueForm form, std::string_view text);

}  // namespace spare
