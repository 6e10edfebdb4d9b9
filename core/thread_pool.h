#pragma once

#include <functional>
#include <memory>

namespace spare {

// Threads that run tasks in the order of posting. Safe to call from several threads.
class ThreadPool {
 public:
  explicit ThreadPool(int threads);

  // Finishes every task that was posted.
  ~ThreadPool();

  // `task` must not throw.
  void Post(std::function<void()> task);

 private:
  struct Pool;
  std::unique_ptr<Pool> pool_;
};

}  // namespace spare
