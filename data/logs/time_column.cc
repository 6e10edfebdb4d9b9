#include "data/logs/time_column.h"

#include <utility>

#include "core/status.h"
#include "core/text.h"

namespace spare {
namespace {

// One of the readings must be possible.
int64_t First(const std::array<int64_t, 3>& readings, std::bitset<3> possible) {
  return readings[possible[0] ? 0 : possible[1] ? 1 : 2];
}

bool Differ(const std::array<int64_t, 3>& readings, std::bitset<3> possible) {
  const int64_t first = First(readings, possible);
  return (possible[1] && readings[1] != first) || (possible[2] && readings[2] != first);
}

}  // namespace

std::optional<int64_t> TimeColumn::Read(std::string_view text, size_t event, const Place& place) {
  const TimeReadings parsed = ParseEventTime(text, format_);
  if (parsed[0] == parsed[1] && parsed[1] == parsed[2]) return parsed[0];

  const auto example = [&] { return absl::StrCat(Quoted(text), " (", place.Text(), ")"); };
  std::array<int64_t, 3> readings{};
  std::bitset<3> left = possible_;
  for (size_t i = 0; i < readings.size(); ++i) {
    readings[i] = parsed[i].value_or(0);
    if (!parsed[i]) left.reset(i);
  }
  if (left.none()) {
    if (first_conflict_.empty()) first_conflict_ = example();
    return 0;
  }
  if (std::exchange(possible_, left) != left) last_narrowing_ = example();
  if (Differ(readings, left)) {
    if (open_.empty()) first_open_ = example();
    open_.push_back({event, readings});
  }
  return First(readings, left);
}

absl::Status TimeColumn::Settle(absl::FunctionRef<void(size_t, int64_t)> correct) const {
  constexpr char kAdvice[] =
      "; say how times are written with --time-format, such as '%d/%m/%Y %H:%M:%S'";
  if (!first_conflict_.empty()) {
    return BadInput("the times ", last_narrowing_, " and ", first_conflict_,
                    " put day and month in different orders", kAdvice);
  }
  for (const auto& [event, readings] : open_) {
    if (Differ(readings, possible_))
      return BadInput("no time shows the order of day, month and year in ", first_open_, kAdvice);
    correct(event, First(readings, possible_));
  }
  return absl::OkStatus();
}

}  // namespace spare
