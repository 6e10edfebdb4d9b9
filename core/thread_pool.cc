#include "core/thread_pool.h"

#include <utility>

#include "boost/asio/post.hpp"
#include "boost/asio/thread_pool.hpp"

namespace spare {

struct ThreadPool::Pool : boost::asio::thread_pool {
  using thread_pool::thread_pool;
};

ThreadPool::ThreadPool(int threads) : pool_(std::make_unique<Pool>(threads)) {}

ThreadPool::~ThreadPool() { pool_->join(); }

void ThreadPool::Post(std::function<void()> task) {
  boost::asio::post(pool_->get_executor(), std::move(task));
}

}  // namespace spare
