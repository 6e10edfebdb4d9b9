#pragma once

#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "core/thread_pool.h"
#include "data/logs/event.h"

namespace spare {

// Gathers a log's events. With several threads, another one deals them into their parts, which is
// mostly the cost of touching new memory.
class EventWriter {
 public:
  explicit EventWriter(int threads) : in_background_(threads > 1) {}

  size_t size() const { return size_; }
  std::span<const size_t> part_sizes() const { return part_sizes_; }

  // Where the next event of `session` will be, for Events::operator[].
  size_t NextPlace(uint64_t session) const {
    return Events::PlaceOf(session, part_sizes_[Events::PartOf(session)]);
  }

  void Add(const Event& event) {
    ++size_;
    ++part_sizes_[Events::PartOf(event.session)];
    batch_.push_back(event);
    if (batch_.size() < kBatch) return;
    if (!in_background_) return Deal(std::exchange(batch_, {}));
    if (!dealer_) dealer_.emplace(1);
    dealer_->Post([this, batch = std::exchange(batch_, {})] { Deal(batch); });
    batch_.reserve(kBatch);
  }

  // All that have been added.
  Events& events() {
    dealer_.reset();
    Deal(std::exchange(batch_, {}));
    return events_;
  }

 private:
  static constexpr size_t kBatch = 8192;

  void Deal(const std::vector<Event>& batch) {
    for (const Event& event : batch) events_.Add(event);
  }

  bool in_background_;
  size_t size_ = 0;
  std::array<size_t, size_t{1} << Events::kPartBits> part_sizes_ = {};
  std::vector<Event> batch_;
  Events events_;
  std::optional<ThreadPool> dealer_;  // Last, so that it finishes first.
};

}  // namespace spare
