#include "data/logs/wrong_clocks.h"

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/text.h"

namespace spare {
namespace {

// A local time that is read as UTC can be 14 hours ahead.
constexpr absl::Duration kAheadAllowed = absl::Hours(24);

constexpr int64_t kDayNanos = absl::ToInt64Nanoseconds(absl::Hours(24));
constexpr int64_t kMonth = 30;
constexpr int64_t kYear = 365;

// A day that has events.
struct Day {
  int64_t number;
  size_t events;
};
using Days = std::span<const Day>;

int64_t DayOf(int64_t time) { return time / kDayNanos - (time % kDayNanos < 0 ? 1 : 0); }

std::vector<Day> CountDays(const Events& events) {
  absl::flat_hash_map<int64_t, size_t> counts;
  Day run = {};  // Neighbours are mostly of one day.
  for (const Event& event : events.all()) {
    const int64_t day = DayOf(event.time);
    if (day != run.number && run.events > 0) counts[run.number] += std::exchange(run.events, 0);
    run = {day, run.events + 1};
  }
  counts[run.number] += run.events;
  std::vector<Day> days;
  for (const auto [number, count] : counts) days.push_back({number, count});
  std::ranges::sort(days, {}, &Day::number);
  return days;
}

size_t EventsIn(Days days) {
  return std::transform_reduce(days.begin(), days.end(), size_t{0}, std::plus(),
                               [](const Day& day) { return day.events; });
}

// No shop pauses for ten years, but a clock that is reset goes back to 1970 or 2000.
Days LargestEra(Days days) {
  Days largest;
  bool is_tied = false;
  for (size_t begin = 0, end = 1; begin < days.size(); begin = end++) {
    while (end < days.size() && days[end].number - days[end - 1].number <= 10 * kYear) ++end;
    const Days era = days.subspan(begin, end - begin);
    if (EventsIn(era) < EventsIn(largest)) continue;
    is_tied = EventsIn(era) == EventsIn(largest);
    largest = era;
  }
  return is_tied ? days : largest;
}

// The days that hold the middle four fifths of the events.
struct Bulk {
  explicit Bulk(Days days) : end(days.size()) {
    const size_t tenth = EventsIn(days) / 10;
    for (size_t before = 0; (before += days[begin].events) <= tenth;) ++begin;
    for (size_t after = 0; (after += days[end - 1].events) <= tenth;) --end;
    span = days[end - 1].number - days[begin].number;
    std::vector<size_t> counts;
    for (size_t d = begin; d < end; ++d) {
      counts.push_back(days[d].events);
      if (d > begin) longest_gap = std::max(longest_gap, days[d].number - days[d - 1].number);
    }
    std::ranges::nth_element(counts, counts.begin() + counts.size() / 2);
    usual_day = counts[counts.size() / 2];
  }

  size_t begin = 0;
  size_t end;
  int64_t span = 0;
  int64_t longest_gap = 1;
  size_t usual_day = 0;  // Its events.
};

// A shop that opens again after a pause has days of its usual size, and wrong clocks do not.
Days WithoutStrays(Days days, int64_t today) {
  const Bulk bulk(days);
  size_t end = days.size();
  size_t busiest = 0;
  for (size_t d = days.size() - 1; d >= bulk.end; --d) {
    busiest = std::max(busiest, days[d].events);
    const int64_t gap = days[d].number - days[d - 1].number;
    if (gap <= 2 * bulk.longest_gap) continue;
    const bool is_far = gap > std::max(bulk.span, kMonth);
    const bool may_have_just_opened = !is_far && days[d].number >= today - 1;
    if (!may_have_just_opened && busiest * (is_far ? 2 : 10) < bulk.usual_day) end = d;
  }
  // An early event does little harm, and a new shop starts slowly.
  size_t begin = 0;
  busiest = 0;
  for (size_t d = 0; d < bulk.begin; ++d) {
    busiest = std::max(busiest, days[d].events);
    const int64_t gap = days[d + 1].number - days[d].number;
    if (gap > std::max(bulk.span, kYear) && busiest * 2 < bulk.usual_day) begin = d + 1;
  }
  return days.subspan(begin, end - begin);
}

void Drop(std::string_view reason, const auto& is_wrong, Events& events, Account& account) {
  std::vector<int64_t> times;
  for (Events::Part& part : events.parts()) {
    part.EraseIf([&](const Event& event) {
      if (is_wrong(event)) times.push_back(event.time);
      return is_wrong(event);
    });
  }
  if (times.empty()) return;
  const auto [first, last] = std::ranges::minmax(times);
  account.Drop(reason, times.size(),
               TimeText(absl::FromUnixNanos(first)) + " to " + TimeText(absl::FromUnixNanos(last)));
}

}  // namespace

void DropWrongClocks(absl::Time now, Events& events, Account& account) {
  const auto is_future = [latest = absl::ToUnixNanos(now + kAheadAllowed)](const Event& event) {
    return event.time > latest;
  };
  const size_t future = std::ranges::count_if(events.all(), is_future);
  if (2 * future > events.size()) {
    account.notes.emplace_back(
        "Most events are dated in the future, so today's date was not used to judge them. Check "
        "the times, and this machine's clock.");
  } else if (future > 0) {
    Drop("a time in the future", is_future, events, account);
  }

  const std::vector<Day> days = CountDays(events);
  const Days kept = WithoutStrays(LargestEra(days), DayOf(absl::ToUnixNanos(now)));
  if (kept.size() == days.size()) return;
  const auto is_stray = [&](const Event& event) {
    return DayOf(event.time) < kept.front().number || DayOf(event.time) > kept.back().number;
  };
  Drop("a time far from the rest of the log", is_stray, events, account);
}

}  // namespace spare
