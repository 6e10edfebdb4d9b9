#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/hash/hash.h"
#include "core/item.h"
#include "core/memory.h"

namespace spare {

// The index of each id that a log has had, by the id's 64-bit hash. A lookup reads one cache line,
// which can be fetched ahead. Abseil's table reads two or three, and was a third of the time for a
// row.
class ItemNumbers {
 public:
  void Prefetch(std::string_view id) const { __builtin_prefetch(&slots_[HomeOf(HashOf(id))]); }

  std::optional<ItemIndex> Find(std::string_view id) const {
    const Slot& slot = slots_[PlaceOf(HashOf(id))];
    return slot.hash == 0 ? std::nullopt : std::optional(slot.item);
  }

  // `id` must be new.
  void Add(std::string_view id, ItemIndex item) {
    if (2 * ++size_ > slots_.size()) Grow();
    slots_[PlaceOf(HashOf(id))] = {HashOf(id), item};
  }

 private:
  struct Slot {
    uint64_t hash = 0;  // 0 if it is free.
    ItemIndex item = 0;
  };

  static uint64_t HashOf(std::string_view id) { return absl::HashOf(id) | uint64_t{1} << 63; }
  size_t HomeOf(uint64_t hash) const { return hash & (slots_.size() - 1); }

  size_t PlaceOf(uint64_t hash) const {
    size_t place = HomeOf(hash);
    while (slots_[place].hash != 0 && slots_[place].hash != hash) place = HomeOf(place + 1);
    return place;
  }

  void Grow() {
    const std::vector<Slot> old = std::exchange(slots_, {});
    ReserveTable(2 * old.size(), slots_);
    slots_.resize(2 * old.size());
    for (const Slot& slot : old) {
      if (slot.hash != 0) slots_[PlaceOf(slot.hash)] = slot;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(64);
  size_t size_ = 0;
};

}  // namespace spare
