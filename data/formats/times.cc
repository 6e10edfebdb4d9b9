#include "data/formats/times.h"

#include <algorithm>
#include <charconv>
#include <chrono>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"

namespace spare {
namespace {

constexpr int64_t kSecond = 1'000'000'000;
constexpr std::array kMonths = {"january",   "february", "march",    "april",
                                "may",       "june",     "july",     "august",
                                "september", "october",  "november", "december"};
constexpr std::array kWeekdays = {"monday", "tuesday",  "wednesday", "thursday",
                                  "friday", "saturday", "sunday"};

TimeReadings Certain(std::optional<int64_t> time) { return {time, time, time}; }

// Each method takes what it recognises from the front of the text.
struct Cursor {
  std::string_view rest;

  std::string_view Run(const auto& belongs) {
    const std::string_view run(rest.begin(), std::ranges::find_if_not(rest, belongs));
    rest.remove_prefix(run.size());
    return run;
  }

  std::string_view Digits() {
    return Run([](char c) { return absl::ascii_isdigit(c); });
  }

  bool OneOf(std::string_view characters) {
    const bool found = !rest.empty() && std::ranges::count(characters, rest.front()) > 0;
    if (found) rest.remove_prefix(1);
    return found;
  }

  void Skip(std::string_view characters) {
    while (OneOf(characters)) continue;
  }

  bool Word(std::string_view word) {
    const bool found = absl::StartsWithIgnoreCase(rest, word);
    if (found) rest.remove_prefix(word.size());
    return found;
  }

  // The place from 1 of a name or its first three or more letters among `names`, or 0.
  int Name(std::span<const char* const> names) {
    const std::string_view word = Cursor(*this).Run(absl::ascii_isalpha);
    if (word.size() < 3) return 0;
    const auto found = std::ranges::find_if(
        names, [&](const char* name) { return absl::StartsWithIgnoreCase(name, word); });
    if (found == names.end()) return 0;
    rest.remove_prefix(word.size());
    return static_cast<int>(found - names.begin()) + 1;
  }
};

// -1 unless there are from 1 to `most` digits.
int Small(std::string_view digits, size_t most) {
  if (digits.empty() || digits.size() > most) return -1;
  int value = 0;
  for (const char digit : digits) value = 10 * value + (digit - '0');
  return value;
}

int64_t Fraction(std::string_view digits, int64_t unit) {
  int64_t sum = 0;
  for (const char digit : digits) sum += (digit - '0') * (unit /= 10);
  return sum;
}

// The zone's offset in seconds, which must be all that is left.
std::optional<int64_t> ParseZone(Cursor text) {
  text.Skip(" \u00a0");
  std::ignore = text.Word("UTC") || text.Word("GMT") || text.Word("Z");
  if (text.rest.empty()) return 0;
  const int sign = text.rest.starts_with('-') ? -1 : 1;
  if (!text.OneOf("+-")) return std::nullopt;
  const std::string_view digits = text.Digits();
  const int hours = Small(digits.size() == 4 ? digits.substr(0, 2) : digits, 2);
  const int minutes = digits.size() == 4 ? Small(digits.substr(2), 2)
                      : text.OneOf(":")  ? Small(text.Digits(), 2)
                                         : 0;
  std::ignore = text.Word(" UTC");
  if (!text.rest.empty() || hours < 0 || hours > 18 || minutes < 0 || minutes > 59)
    return std::nullopt;
  return sign * (hours * 3600 + minutes * 60);
}

// Nanoseconds from the date's midnight in UTC, for all that follows a date.
std::optional<int64_t> ParseClock(Cursor text) {
  text.Skip(" \u00a0,Tt_:");
  if (text.rest.empty()) return 0;
  std::array<int, 3> parts = {};
  if (const std::string_view digits = text.Digits(); digits.size() == 6) {
    for (size_t i = 0; i < parts.size(); ++i) parts[i] = Small(digits.substr(2 * i, 2), 2);
  } else {
    parts[0] = Small(digits, 2);
    parts[1] = text.OneOf(":") ? Small(text.Digits(), 2) : -1;
    parts[2] = text.OneOf(":") ? Small(text.Digits(), 2) : 0;
  }
  auto [hour, minute, second] = parts;
  const int64_t fraction = text.OneOf(".,") ? Fraction(text.Digits(), kSecond) : 0;
  std::ignore = text.OneOf(" ") || text.Word("\u202f") || text.Word("\u00a0");
  const bool is_morning = text.Word("AM") || text.Word("a.m.");
  if (is_morning || text.Word("PM") || text.Word("p.m.")) {
    hour = hour < 1 || hour > 12 ? -1 : hour % 12 + (is_morning ? 0 : 12);
  }
  const std::optional<int64_t> zone = ParseZone(text);
  if (!zone || std::min({hour, minute, second}) < 0 || hour > 23 || minute > 59 || second > 60)
    return std::nullopt;
  return (hour * 3600 + minute * 60 + second - *zone) * kSecond + fraction;
}

std::optional<int64_t> Moment(std::string_view year_digits, int month, int day, int64_t clock) {
  int year = Small(year_digits, 4);
  if (year_digits.size() == 2) year += year < 69 ? 2000 : 1900;
  if (year < 1678 || year > 2261 || month < 0 || day < 0) return std::nullopt;
  const auto date = std::chrono::year(year) / month / day;
  if (!date.ok()) return std::nullopt;
  return std::chrono::sys_days(date).time_since_epoch().count() * 86400 * kSecond + clock;
}

// As in 20240131, 20240131235959 or 20240131T235959Z. As Unix times, these would be in 1970.
std::optional<int64_t> ParseCompact(Cursor text) {
  const std::string_view digits = text.rest.starts_with("20") ? Cursor(text).Digits() : "";
  if (digits.size() != 8 && digits.size() != 14) return std::nullopt;
  const std::optional<int64_t> clock = ParseClock({text.rest.substr(8)});
  if (!clock) return std::nullopt;
  return Moment(digits.substr(0, 4), Small(digits.substr(4, 2), 2), Small(digits.substr(6, 2), 2),
                *clock);
}

constexpr int64_t kLatest = 9'000'000'000'000'000'000;

// Of a Unix time, in nanoseconds.
int64_t UnitOf(int64_t whole) {
  if (whole < kLatest / kSecond) return kSecond;
  if (whole < kLatest / 1'000'000) return 1'000'000;
  return whole < kLatest / 1000 ? 1000 : 1;
}

// In whole numbers, since even a double cannot hold today's time to the nanosecond.
std::optional<int64_t> ParseUnixTime(Cursor text) {
  const std::string_view digits = text.Digits();
  const std::string_view fraction = text.OneOf(".,") ? text.Digits() : "";
  int64_t whole = 0;
  if (!text.rest.empty() ||
      std::from_chars(digits.begin(), digits.end(), whole).ec != std::errc() || whole >= kLatest)
    return std::nullopt;
  return whole * UnitOf(whole) + Fraction(fraction, UnitOf(whole));
}

TimeReadings ParseDate(Cursor text) {
  if (text.Name(kWeekdays) != 0) text.Skip(" ,.");
  std::array<std::string_view, 3> fields;
  size_t count = 0;
  int named_month = 0;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (i > 0) text.Skip("-/., \u00a0");
    if (const std::string_view digits = text.Digits(); !digits.empty()) {
      fields[count++] = digits;
      continue;
    }
    if (named_month != 0) return {};
    named_month = text.Name(kMonths);
    if (named_month == 0) return {};
  }
  const std::optional<int64_t> clock = ParseClock(text);
  if (!clock) return {};
  const auto number = [&](size_t i) { return Small(fields[i], 2); };
  const size_t year = fields[0].size() == 4 ? 0 : 1;
  if (named_month != 0) return Certain(Moment(fields[year], named_month, number(1 - year), *clock));
  const std::optional<int64_t> year_first = Moment(fields[0], number(1), number(2), *clock);
  if (year == 0) return Certain(year_first);
  return {Moment(fields[2], number(1), number(0), *clock),
          Moment(fields[2], number(0), number(1), *clock), year_first};
}

std::optional<int64_t> ParseWithFormat(std::string_view text, std::string_view format) {
  absl::Time time;
  if (!absl::ParseTime(format, text, &time, nullptr)) return std::nullopt;
  const int64_t year = absl::ToCivilYear(time, absl::UTCTimeZone()).year();
  return year < 1678 || year > 2261 ? std::nullopt : std::optional(absl::ToUnixNanos(time));
}

}  // namespace

TimeReadings ParseEventTime(std::string_view text, std::string_view format) {
  // Whole Unix times are the commonest by far. These lengths cannot be a compact date's.
  if (format.empty() && text.size() > 8 && text.size() < 19 && text.size() != 14) {
    int64_t whole = 0;
    const char* next = text.begin();
    for (; next != text.end() && *next >= '0' && *next <= '9'; ++next)
      whole = 10 * whole + (*next - '0');
    if (next == text.end()) return Certain(whole * UnitOf(whole));
  }
  text = absl::StripAsciiWhitespace(text);
  if (!format.empty()) return Certain(ParseWithFormat(text, format));
  if (const auto time = ParseCompact({text})) return Certain(time);
  if (const auto time = ParseUnixTime({text})) return Certain(time);
  return ParseDate({text});
}

std::optional<absl::Duration> ParseSpan(std::string_view text) {
  if (text == "0") return absl::ZeroDuration();
  constexpr std::array kSeconds = {1, 60, 3600, 86400, 7 * 86400};
  const size_t unit = text.empty() ? kSeconds.size() : std::string_view("smhdw").find(text.back());
  double count = 0;
  if (unit >= kSeconds.size() || !absl::SimpleAtod(text.substr(0, text.size() - 1), &count) ||
      !(count >= 0))
    return std::nullopt;
  return absl::Seconds(count * kSeconds[unit]);
}

}  // namespace spare
