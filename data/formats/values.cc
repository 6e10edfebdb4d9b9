#include "data/formats/values.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/item.h"
#include "core/text.h"
#include "data/formats/columns.h"
#include "data/formats/embedding.h"
#include "data/formats/times.h"

namespace spare {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kCurrencies =
    "$ € £ ¥ ₹ ₽ ₺ ₩ R$ US$ C$ A$ kr zł Kč USD EUR GBP JPY CNY CHF CAD AUD NZD SEK NOK DKK PLN CZK "
    "HUF RON BGN TRY RUB UAH INR BRL MXN ARS CLP COP "
    "ZAR KRW SGD HKD TWD THB IDR MYR PHP VND AED SAR ILS EGP NGN";

std::string WithPlainSeparators(std::string_view text) {
  std::string plain = absl::StrReplaceAll(
      text, {{" ", ""}, {"'", ""}, {"\u00a0", ""}, {"\u202f", ""}, {"\u2212", "-"}});
  const size_t last = plain.find_last_of(".,");
  if (last == std::string::npos) return plain;
  const char mark = plain[last];
  std::erase(plain, mark == '.' ? ',' : '.');
  if (std::ranges::count(plain, mark) > 1) std::erase(plain, mark);
  std::ranges::replace(plain, ',', '.');
  return plain;
}

bool IsAmbiguous(std::string_view number) {
  const size_t mark = number.find_first_of(".,");
  return mark != std::string_view::npos && number[mark] == ',' && mark + 4 == number.size() &&
         !number.starts_with('0');
}

// Whether the currency shows that the one mark in `number`, a part of `text`, separates thousands.
bool MarksThousands(std::string_view text, std::string_view number) {
  const size_t mark = number.find_first_of(".,");
  if (number.size() == text.size() || mark == 0 || mark > 3 || mark + 4 != number.size() ||
      number.starts_with('0') ||
      number.find_first_not_of(kDigits, mark + 1) != std::string_view::npos)
    return false;
  const size_t first = number.data() - text.data();
  const std::string_view before = absl::StripAsciiWhitespace(text.substr(0, first));
  const std::string_view after =
      absl::StripAsciiWhitespace(absl::StripPrefix(text.substr(first + number.size()), "\u00a0"));
  constexpr std::string_view kCodes = "USD GBP JPY CNY AUD NZD INR KRW SGD HKD TWD THB MXN";
  return number[mark] == '.' ? IsAmong(after, "€ kr zł Kč")
                             : IsAmong(before, "$ US$ A$ £ ¥ ₹ ₩") || IsAmong(before, kCodes) ||
                                   IsAmong(after, kCodes);
}

std::string WithoutMarks(std::string_view number) {
  return absl::StrReplaceAll(number, {{".", ""}, {",", ""}});
}

// A date has a year of four digits or slashes, and at least two breaks, which few other values
// have.
TimeReadings ReadingsOf(std::string_view text) {
  if (text.size() < 8 || text.size() > 40) return {};
  size_t breaks = 0;
  size_t digits = 0;
  bool has_year = false;
  for (const char c : text) {
    breaks += c == '-' || c == '/' || c == '.' || c == ' ' ? 1 : 0;
    digits = absl::ascii_isdigit(c) ? digits + 1 : 0;
    has_year |= digits == 4 || c == '/';
  }
  return breaks >= 2 && has_year ? ParseEventTime(text, "") : TimeReadings();
}

}  // namespace

std::string_view FaultOfId(std::string_view id) {
  static_assert(kMaxIdBytes == 1024);
  if (id.size() > kMaxIdBytes) return "an id longer than 1024 bytes";
  return IsUtf8(id) ? "" : "an id that is not UTF-8";
}

bool IsRounded(std::string_view text) {
  return text.size() >= 7 && text.substr(text.size() - 4, 2) == "E+" &&
         (text[1] == '.' || text[1] == ',') && ParseNumber(text);
}

std::string_view WithoutPointZero(std::string_view text) {
  if (!text.ends_with(".0")) return text;
  const std::string_view whole = text.substr(0, text.size() - 2);
  const std::string_view digits = absl::StripPrefix(whole, "-");
  return !digits.empty() && digits.find_first_not_of(kDigits) == std::string_view::npos ? whole
                                                                                        : text;
}

bool IsNoItem(std::string_view id) {
  return id.empty() || id == "NULL" || id == "\\N" || id == "(not set)" || id == "undefined";
}

bool IsNull(std::string_view text) {
  static constexpr std::array kNulls = {"na",   "n/a", "#n/a",      "nan",      "null",
                                        "none", "\\n", "(not set)", "undefined"};
  return text.empty() ||
         (!absl::ascii_isdigit(text.back()) && std::ranges::any_of(kNulls, [&](const char* null) {
           return absl::EqualsIgnoreCase(text, null);
         }));
}

std::optional<double> ParseNumber(std::string_view text) {
  double value = 0;
  if (!absl::SimpleAtod(text, &value) && !absl::SimpleAtod(WithPlainSeparators(text), &value))
    return std::nullopt;
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

std::optional<double> CertainNumber(std::string_view text) {
  const size_t first = text.find_first_of("0123456789+-.,");
  const size_t end = text.find_last_of(kDigits) + 1;
  if (first >= end) return std::nullopt;
  for (const std::string_view beside : {text.substr(0, first), text.substr(end)}) {
    if (!beside.empty() &&
        !IsAmong(absl::StripAsciiWhitespace(absl::StripPrefix(beside, "\u00a0")), kCurrencies))
      return std::nullopt;
  }
  const std::string_view number = text.substr(first, end - first);
  if (MarksThousands(text, number)) return ParseNumber(WithoutMarks(number));
  const bool is_numeral = number.size() < text.size() ||
                          number.find_first_not_of("0123456789+-.,eE") == std::string_view::npos;
  return is_numeral && !IsAmbiguous(number) ? ParseNumber(number) : std::nullopt;
}

std::optional<double> CertainDate(std::string_view text) {
  std::optional<int64_t> only;
  for (const std::optional<int64_t> reading : ReadingsOf(text)) {
    if (reading && only && reading != only) return std::nullopt;
    if (reading) only = reading;
  }
  return only ? std::optional(static_cast<double>(absl::ToUnixSeconds(absl::FromUnixNanos(*only))))
              : std::nullopt;
}

void SettleDates(std::span<std::string> values) {
  std::array<bool, 3> fits = {true, true, true};
  for (const std::string& value : values) {
    if (IsNull(value)) continue;
    const TimeReadings readings = ReadingsOf(value);
    for (size_t order = 0; order < fits.size(); ++order) fits[order] &= readings[order].has_value();
    if (std::ranges::count(fits, true) == 0) return;
  }
  if (std::ranges::count(fits, true) != 1) return;
  const size_t order = std::ranges::find(fits, true) - fits.begin();
  for (std::string& value : values) {
    const std::optional<int64_t> reading = ReadingsOf(value)[order];
    if (!reading) continue;
    const char* format = *reading % 86'400'000'000'000 == 0 ? "%Y-%m-%d" : "%Y-%m-%dT%H:%M:%SZ";
    value = absl::FormatTime(format, absl::FromUnixNanos(*reading), absl::UTCTimeZone());
  }
}

std::string PlainPrice(std::string_view text) {
  size_t first = text.find_first_of(kDigits);
  if (first == std::string_view::npos || text.find_first_of("-(") != std::string_view::npos)
    return "";
  if (first == 1 && (text[0] == '.' || text[0] == ',')) first = 0;
  const std::string_view number = text.substr(first, text.find_last_of(kDigits) + 1 - first);
  if (ParseNumber(number).value_or(0) <= 0) return "";
  if (MarksThousands(text, number)) return WithoutMarks(number);
  return IsAmbiguous(number) ? std::string(number) : WithPlainSeparators(number);
}

std::string_view WithoutUnit(std::string_view attribute) {
  return attribute.ends_with(')') ? attribute.substr(0, attribute.rfind('(')) : attribute;
}

ValueForm FormOf(std::string_view attribute) {
  const std::string name = Simplified(WithoutUnit(WithoutType(attribute)));
  if (name.ends_with("price")) return ValueForm::kPrice;
  const bool is_prose =
      name.ends_with("name") || name.ends_with("title") || name.ends_with("description");
  if (attribute.ends_with("_seq") && WithoutType(attribute) != attribute && !is_prose)
    return ValueForm::kWords;
  return IsAmong(name, "tags producttags categories collections brands images") ? ValueForm::kList
                                                                                : ValueForm::kText;
}

std::string PlainValue(ValueForm form, std::string_view text) {
  if (std::string packed = PackEmbedding(text); !packed.empty()) return packed;
  if (form == ValueForm::kPrice && !absl::StrContains(text, '|')) {
    if (std::string price = PlainPrice(text); !price.empty()) return price;
  }
  if (form == ValueForm::kWords)
    return absl::StrJoin(absl::StrSplit(text, ' ', absl::SkipEmpty()), "|");
  // As Python and JSON write a list of texts.
  const bool is_bracketed = (text.starts_with("['") && text.ends_with("']")) ||
                            (text.starts_with("[\"") && text.ends_with("\"]"));
  if (is_bracketed)
    return absl::StrReplaceAll(text.substr(2, text.size() - std::min<size_t>(4, text.size())),
                               {{"', '", "|"}, {"','", "|"}, {"\", \"", "|"}, {"\",\"", "|"}});
  if (form != ValueForm::kList || absl::StrContains(text, '|')) return std::string(text);
  return absl::StrReplaceAll(text, {{"\\,", ","}, {", ", "|"}, {",", "|"}});
}

}  // namespace spare
