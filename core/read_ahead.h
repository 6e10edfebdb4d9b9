#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

namespace spare {

// Hands out what `produce` returns, in order, until that is nothing. With `in_background`, a thread
// of its own calls `produce` and stays a few values ahead.
template <typename T>
class ReadAhead {
 public:
  ReadAhead(std::function<std::optional<T>()> produce, bool in_background)
      : produce_(std::move(produce)) {
    if (in_background) thread_ = std::jthread([this](const std::stop_token& stop) { Run(stop); });
  }

  // Must not be called again after it has returned nothing.
  std::optional<T> Next() {
    if (!thread_.joinable()) return produce_();
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !ready_.empty(); });
    std::optional<T> next = std::move(ready_.front());
    ready_.pop_front();
    if (ready_.size() == kAhead / 2) changed_.notify_all();
    return next;
  }

 private:
  static constexpr size_t kAhead = 8;

  void Run(const std::stop_token& stop) {
    for (bool more = true; more && !stop.stop_requested();) {
      std::optional<T> next = produce_();
      more = next.has_value();
      std::unique_lock lock(mutex_);
      ready_.push_back(std::move(next));
      changed_.notify_all();
      changed_.wait(lock, stop, [&] { return ready_.size() < kAhead; });
    }
  }

  std::function<std::optional<T>()> produce_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<std::optional<T>> ready_;
  std::jthread thread_;  // Last, so that it stops first.
};

}  // namespace spare
