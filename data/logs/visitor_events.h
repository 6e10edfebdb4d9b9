#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "data/logs/event_log.h"

namespace spare {

// A log's events, found by the id of their session or of any of its users. No session is too short
// or too odd to be here, since a single purchase is revenue.
class VisitorEvents {
 public:
  enum Kind : uint8_t { kSession = 1, kUser = 2 };  // A browser's id counts as a user's.

  struct Entry {
    uint64_t key;
    int64_t time;  // Nanoseconds since 1970.
    ItemIndex item;
    float revenue;  // Of a purchase that has a price.
    EventType type;
    uint8_t kinds;  // What the key is the id of, which may be both.
  };

  // The log must have times. Its sessions stay empty, but it gets the account and the items.
  static absl::StatusOr<VisitorEvents> Read(std::span<const std::string> paths, LogOptions options,
                                            EventLog& log);

  static uint64_t KeyOf(std::string_view id);

  // In the order of their items, and then of their times.
  std::span<const Entry> Of(uint64_t key) const;

  bool has_only_dates() const { return has_only_dates_; }

 private:
  size_t BucketOf(uint64_t key) const { return key >> (64 - bucket_bits_); }

  bool has_only_dates_ = false;
  int bucket_bits_ = 1;
  std::vector<uint64_t> offsets_;
  std::vector<Entry> entries_;
};

}  // namespace spare
