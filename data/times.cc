#include "data/times.h"

#include <algorithm>
#include <array>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "absl/time/time.h"

namespace spare {
namespace {

bool AllDigits(std::string_view text) { return std::ranges::all_of(text, absl::ascii_isdigit); }

// In whole numbers, since even a double cannot hold today's time to the nanosecond.
std::optional<int64_t> ParseUnixTime(std::string_view text) {
  const size_t point = std::min(text.find_first_of(".,"), text.size());
  const std::string_view fraction = text.substr(std::min(point + 1, text.size()));
  constexpr int64_t kLatest = 9'000'000'000'000'000'000;
  int64_t whole = 0;
  if (!AllDigits(text.substr(0, point)) || !AllDigits(fraction) ||
      !absl::SimpleAtoi(text.substr(0, point), &whole) || whole >= kLatest) {
    return std::nullopt;
  }
  int64_t unit = 1'000'000'000;
  while (whole >= kLatest / unit) unit /= 1000;
  int64_t nanoseconds = whole * unit;
  for (const char digit : fraction) nanoseconds += (digit - '0') * (unit /= 10);
  return nanoseconds;
}

std::optional<int64_t> ParseWithFormat(std::string_view text, std::string_view format) {
  absl::Time time;
  if (!absl::ParseTime(format, text, &time, nullptr)) return std::nullopt;
  const int64_t nanoseconds = absl::ToUnixNanos(time);
  if (absl::FromUnixNanos(nanoseconds) + absl::Nanoseconds(1) <= time ||
      absl::FromUnixNanos(nanoseconds) > time) {
    return std::nullopt;
  }
  return nanoseconds;
}

std::optional<int64_t> ParseYearFirst(std::string_view text) {
  if (text.size() < 8 || !AllDigits(text.substr(0, 4))) return std::nullopt;
  std::string plain(absl::StripSuffix(absl::StripSuffix(text, "UTC"), "GMT"));
  const char separator = plain[4];
  if (separator != '-' && separator != '/' && separator != '.') return std::nullopt;
  plain[4] = '-';
  if (const size_t second = plain.find(separator, 5); second <= 7) plain[second] = '-';
  std::ranges::replace(plain, ',', '.');
  std::ranges::replace(plain, 'T', ' ');

  static constexpr std::array kFormats = {"%Y-%m-%d %H:%M:%E*S", "%Y-%m-%d %H:%M:%E*S %Ez",
                                          "%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M %Ez", "%Y-%m-%d"};
  for (const char* format : kFormats) {
    if (const auto time = ParseWithFormat(plain, format)) return time;
  }
  return std::nullopt;
}

}  // namespace

std::optional<int64_t> ParseEventTime(std::string_view text, std::string_view format) {
  text = absl::StripAsciiWhitespace(text);
  if (!format.empty()) return ParseWithFormat(text, format);
  if (const auto time = ParseUnixTime(text)) return time;
  return ParseYearFirst(text);
}

}  // namespace spare
