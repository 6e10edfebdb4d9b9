#pragma once

#include <malloc.h>

#include <atomic>
#include <cstddef>
#include <memory>

#include "absl/status/status.h"

namespace spare {

// Limits the memory that all calls in progress hold together, from the first byte of a request to
// the last of its reply. A copy refers to the same budget. Safe to use from several threads.
class MemoryBudget {
  struct Counts {
    std::atomic<size_t> used = 0;
    std::atomic<size_t> freed = 0;  // By large calls, since the last trim.
  };

 public:
  // One call at every limit fits. Calls that hold over kSmallCall cannot take the last part.
  static constexpr size_t kForLargeCalls = size_t{512} << 20;
  static constexpr size_t kForAllCalls = size_t{640} << 20;
  static constexpr size_t kSmallCall = size_t{1} << 20;

  // One call's part of the budget, which is given back when this is destroyed.
  class Reservation {
   public:
    explicit Reservation(const MemoryBudget& budget) : counts_(budget.counts_) {}
    Reservation(const Reservation&) = delete;
    ~Reservation() { Release(held_); }

    // Fails with ResourceExhausted, having reserved nothing more, if there is no room.
    absl::Status Add(size_t bytes) {
      const size_t limit = (held_ += bytes) > kSmallCall ? kForLargeCalls : kForAllCalls;
      if (counts_->used.fetch_add(bytes) + bytes <= limit) return absl::OkStatus();
      Release(bytes);
      return absl::ResourceExhaustedError("other calls hold all the memory that calls may use");
    }

    void Release(size_t bytes) {
      if (held_.fetch_sub(bytes) > kSmallCall) counts_->freed += bytes;
      counts_->used -= bytes;
    }

    // Not while another thread changes it.
    absl::Status Resize(size_t bytes) {
      if (bytes > held_) return Add(bytes - held_);
      Release(held_ - bytes);
      return absl::OkStatus();
    }

   private:
    std::shared_ptr<Counts> counts_;
    std::atomic<size_t> held_ = 0;
  };

  // The allocator keeps what each thread has freed for that thread, so large calls would add up.
  // This gives it back to the system, if there is much. It can take tens of milliseconds.
  // `also_freed` is what a library has freed on a call's behalf.
  void ReturnFreedMemory(size_t also_freed = 0) {
    if (counts_->freed + also_freed < 16 * kSmallCall) return;
    counts_->freed = 0;
    malloc_trim(0);
  }

 private:
  std::shared_ptr<Counts> counts_ = std::make_shared<Counts>();
};

}  // namespace spare
