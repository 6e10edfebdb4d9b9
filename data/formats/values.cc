#include "data/formats/values.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "core/item.h"
#include "core/text.h"

namespace spare {
namespace {

bool IsAmong(std::string_view word, std::string_view words) {
  const std::vector<std::string_view> listed = absl::StrSplit(words, ' ');
  return std::ranges::count(listed, word) > 0;
}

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
  const bool is_numeral = text.find_first_not_of("0123456789+-.,eE") == std::string_view::npos;
  return is_numeral && !IsAmbiguous(text) ? ParseNumber(text) : std::nullopt;
}

std::string PlainPrice(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789";
  size_t first = text.find_first_of(kDigits);
  if (first == std::string_view::npos || text.find_first_of("-(") != std::string_view::npos)
    return "";
  if (first == 1 && (text[0] == '.' || text[0] == ',')) first = 0;
  const std::string_view number = text.substr(first, text.find_last_of(kDigits) + 1 - first);
  if (ParseNumber(number).value_or(0) <= 0) return "";
  return IsAmbiguous(number) ? std::string(number) : WithPlainSeparators(number);
}

std::optional<bool> ParseAvailability(std::string_view text) {
  if (const std::optional<double> stock = ParseNumber(text)) return *stock > 0;
  const std::string word = Simplified(text);
  if (IsAmong(word, "true t yes y available instock active preorder backorder")) return true;
  if (IsAmong(word,
              "false f no n unavailable notavailable outofstock soldout inactive discontinued"))
    return false;
  return std::nullopt;
}

}  // namespace spare
