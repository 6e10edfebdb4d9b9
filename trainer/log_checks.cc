#include "trainer/log_checks.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "core/text.h"
#include "core/timestamps.h"

namespace spare {
namespace {

using store::v1::Training;
using store::v1::Verdict;
using Fault = std::optional<std::string>;

constexpr int kPercentiles = 100;
constexpr absl::Duration kDay = absl::Hours(24);

constexpr double kLeastShare = 0.5;  // Of a recent version's events, and of its available items.
constexpr double kLeastKept = 0.7;   // Of its events that are not too old for this log.
constexpr double kLeastAvailable = 0.1;  // Of the newest sessions' events.

// From the first percentile, since a few early events say nothing of where an export begins.
absl::Time BulkStart(const Training& training) { return ToTime(training.time_percentiles(1)); }

bool HasTimes(const Training& training) {
  return training.time_percentiles().size() == kPercentiles;
}

// Where a version's log ended, as far as that can be believed, and where this one does by the same
// measure.
std::optional<std::pair<absl::Time, absl::Time>> Ends(const Training& old, const Training& own) {
  if (!old.has_last_event_at() || !own.has_last_event_at()) return std::nullopt;
  const auto end_of = [&](const Training& training) {
    return ToTime(HasTimes(old) ? training.bulk_end_at() : training.last_event_at());
  };
  if (end_of(old) > ToTime(old.trained_at()) + kDay) return std::nullopt;
  return std::pair(std::min(end_of(old), ToTime(old.trained_at())), end_of(own));
}

Fault EndsEarlier(const Training& current, const Training& own) {
  const auto ends = Ends(current, own);
  if (!ends) return std::nullopt;
  const auto [before, now] = *ends;
  if (before - now <= std::clamp((now - BulkStart(own)) / 10, absl::Hours(1), kDay))
    return std::nullopt;
  return absl::StrFormat(
      "The log ends at about %s, before the current version's, which ended at about %s; is the "
      "export old, or cut off?",
      TimeText(now), TimeText(before));
}

Fault Smaller(size_t now, size_t before, std::string_view what) {
  if (static_cast<double>(now) >= kLeastShare * static_cast<double>(before)) return std::nullopt;
  return absl::StrFormat("The log has %d %s, where the current version's had %d.", now, what,
                         before);
}

// An export of the last so many days loses only its oldest events from one night to the next. This
// is the share of the current version's that it would still hold, or 0 if that cannot be told.
double ShareStillHeld(const Training& current, const Training& own) {
  const auto ends = Ends(current, own);
  if (!ends || !HasTimes(current)) return 0;
  const absl::Time start =
      BulkStart(current) + std::max(ends->second - ends->first, absl::Duration());
  const auto held = std::ranges::count_if(current.time_percentiles(),
                                          [&](const auto& time) { return ToTime(time) > start; });
  return static_cast<double>(held) / kPercentiles;
}

Fault LacksEvents(const Training& old, const Training& own, double share_held) {
  if (Fault fault = Smaller(own.events(), old.events(), "events")) return fault;
  const auto kept = static_cast<size_t>(share_held * static_cast<double>(old.events()));
  if (static_cast<double>(own.events()) >= kLeastKept * static_cast<double>(kept))
    return std::nullopt;
  return absl::StrFormat(
      "The log has %d events, where the current version's had about %d that it should still hold; "
      "is a part of the export missing?",
      own.events(), kept);
}

Fault LittleToRecommend(const EventLog& log) {
  const Sessions& sessions = log.sessions;
  constexpr size_t kLeastSessions = 100;
  const size_t first = std::min(sessions.size() * 9 / 10,
                                sessions.size() - std::min(sessions.size(), kLeastSessions));
  const auto newest = sessions.events().subspan(sessions.offset(first));
  const auto available = std::ranges::count_if(
      newest, [&](ItemIndex item) { return !log.catalog.unavailable().Contains(item); });
  const double share = static_cast<double>(available) / static_cast<double>(newest.size());
  if (share >= kLeastAvailable) return std::nullopt;
  return absl::StrFormat(
      "It has almost nothing to recommend: %d of its %d items are available, and they have %.1f%% "
      "of the newest sessions' events. Check the item file's stock, or --active-within.",
      log.catalog.size() - log.catalog.unavailable().count(), log.catalog.size(), 100 * share);
}

}  // namespace

void DescribeLog(const EventLog& log, Training& training) {
  const Sessions& sessions = log.sessions;
  training.set_sessions(sessions.size());
  training.set_events(sessions.events().size());
  training.set_collapse_repeats(log.repeats_collapsed);
  training.set_items(log.catalog.size());
  training.set_available_items(log.snapshot != nullptr
                                   ? log.available_ids
                                   : log.catalog.size() - log.catalog.unavailable().count());
  if (!sessions.has_times()) return;

  for (size_t percent = 0, s = 0; percent < kPercentiles; ++percent) {
    while (sessions.offset(s + 1) * kPercentiles <= percent * sessions.events().size()) ++s;
    *training.add_time_percentiles() = ToTimestamp(sessions.end_time(s));
  }
  *training.mutable_last_event_at() = ToTimestamp(sessions.end_time(sessions.size() - 1));
  const size_t days = (sessions.end_time(sessions.size() * 99 / 100) - BulkStart(training)) / kDay;
  const size_t few = sessions.size() / std::max<size_t>(100, 10 * days);
  *training.mutable_bulk_end_at() = ToTimestamp(sessions.end_time(sessions.size() - 1 - few));
}

bool HasImpossibleEnd(const Training& training) {
  // A local time that was read as UTC can be some hours ahead.
  return ToTime(training.last_event_at()) > ToTime(training.trained_at()) + kDay;
}

void RefuseIfUnlikeRecent(std::span<const Training> recent,
                          const std::function<Fault(const Training&)>& fault, Verdict& verdict) {
  const auto faults = std::ranges::count_if(
      recent, [&](const Training& training) { return fault(training).has_value(); });
  if (2 * faults <= std::ssize(recent)) return;
  if (const Fault found = fault(recent.front())) verdict.add_refusals(*found);
}

void CheckLog(const EventLog& log, const Training& training, std::span<const Training> recent,
              Verdict& verdict) {
  if (const Fault fault = LittleToRecommend(log)) verdict.add_refusals(*fault);
  if (recent.empty()) return;
  if (const Fault fault = EndsEarlier(recent.front(), training)) verdict.add_refusals(*fault);
  const double share_held = ShareStillHeld(recent.front(), training);
  RefuseIfUnlikeRecent(
      recent, [&](const Training& old) { return LacksEvents(old, training, share_held); }, verdict);
  RefuseIfUnlikeRecent(
      recent,
      [&](const Training& old) {
        return Smaller(training.available_items(), old.available_items(), "available items");
      },
      verdict);
}

}  // namespace spare
