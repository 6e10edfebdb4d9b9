#include "data/logs/visitor_events.h"

#include <algorithm>
#include <bit>

#include "absl/container/inlined_vector.h"
#include "core/memory.h"
#include "core/status.h"
#include "data/logs/event_cleaning.h"
#include "data/logs/event_table.h"
#include "data/logs/sessions_file.h"

namespace spare {
namespace {

using Entry = VisitorEvents::Entry;
constexpr int kPartBits = 8;

using Keys = absl::InlinedVector<std::pair<uint64_t, uint8_t>, 4>;

void AddKey(uint64_t hash, uint8_t kind, Keys& keys) {
  if (hash == 0) return;
  const uint64_t key = hash | kCustomerBit;
  const auto same = std::ranges::find(keys, key, &Keys::value_type::first);
  (same == keys.end() ? keys.emplace_back(key, 0) : *same).second |= kind;
}

// What a guest does before signing in is the customer's too. Where customers share a session, each
// has only the events that name them.
void ForEachEntry(EventRun session, const CleanEvents& clean, const EventLog::Names& names,
                  absl::FunctionRef<void(const Entry&)> emit) {
  Keys shared;
  const auto other = names.other_ids.find(session.front().session);
  const bool has_other = other != names.other_ids.end();
  if (!clean.sessions_are_users || has_other) {
    AddKey(has_other ? other->second.session : session.front().session,
           clean.sessions_are_users ? VisitorEvents::kUser : VisitorEvents::kSession, shared);
  }
  if (has_other) AddKey(other->second.browser, VisitorEvents::kUser, shared);
  UserHash only_user = 0;
  bool has_several = false;
  for (const Event& event : session) {
    if ((event.user & kCustomerBit) == 0) continue;
    has_several |= only_user != 0 && only_user != event.user;
    only_user = event.user;
  }
  if (!has_several) AddKey(only_user, VisitorEvents::kUser, shared);
  for (const Event& event : session) {
    if (event.type == EventType::kRemoveFromCart || event.type == EventType::kCheckout) continue;
    Keys keys = shared;
    AddKey(event.user, VisitorEvents::kUser, keys);
    const float revenue =
        clean.attributes.PriceOf(event.price) * (event.quantity > 0 ? event.quantity : 1);
    for (const auto [key, kinds] : keys)
      emit({key, event.time, event.item, std::min(revenue, 1e30F), event.type, kinds});
  }
}

}  // namespace

absl::StatusOr<VisitorEvents> VisitorEvents::Read(std::span<const std::string> paths,
                                                  LogOptions options, EventLog& log) {
  SPARE_ASSIGN_OR_RETURN(const std::vector<std::string> files, ListFiles(paths));
  if (std::ranges::any_of(files, IsSessionsFile))
    return BadInput(".sessions files have no ids or times to join impressions to");
  options.keep_other_ids = true;
  SPARE_ASSIGN_OR_RETURN(CleanEvents clean, ReadTimedEvents(files, options, log));

  VisitorEvents found;
  found.has_only_dates_ = clean.events.size() > 0 && AreWholeDays(clean.events);
  found.bucket_bits_ = std::max(static_cast<int>(std::bit_width(clean.events.size() / 4)), 1);
  // Dealing the entries into parts first keeps the sorting of each within the processor's cache.
  std::vector<MappedVector<Entry>> parts(size_t{1} << kPartBits);
  for (Events::Part& part : clean.events.parts()) {
    ForEachRun(part, SameSession, [&](EventRun session) {
      ForEachEntry(session, clean, log.names, [&](const Entry& entry) {
        parts[entry.key >> (64 - kPartBits)].push_back(entry);
      });
    });
  }
  log.names = {};
  clean.events = {};
  size_t count = 0;
  for (const auto& part : parts) count += part.size();
  ReserveTable(count, found.entries_);
  for (const auto& part : parts) {
    std::ranges::sort(
        part, {}, [](const Entry& entry) { return std::tuple(entry.key, entry.item, entry.time); });
    found.entries_.insert(found.entries_.end(), part.begin(), part.end());
  }
  const size_t buckets = size_t{1} << found.bucket_bits_;
  ReserveTable(buckets + 1, found.offsets_);
  for (size_t i = 0; i < count; ++i)
    found.offsets_.resize(found.BucketOf(found.entries_[i].key) + 1, i);
  found.offsets_.resize(buckets + 1, count);
  return found;
}

uint64_t VisitorEvents::KeyOf(std::string_view id) { return HashOfId(id) | kCustomerBit; }

std::span<const Entry> VisitorEvents::Of(uint64_t key) const {
  const size_t bucket = BucketOf(key);
  return std::ranges::equal_range(entries_.begin() + offsets_[bucket],
                                  entries_.begin() + offsets_[bucket + 1], key, {}, &Entry::key);
}

}  // namespace spare
