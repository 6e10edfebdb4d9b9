#include "scoring/device_lane.h"

#include <c10/core/impl/VirtualGuardImpl.h>

#include <condition_variable>
#include <mutex>
#include <vector>

namespace spare {
namespace {

class Streams {
 public:
  // A process uses one GPU. The CPU has only its default stream.
  static Streams& Of(c10::Device device) {
    static Streams on_cpu;
    static Streams on_gpu;
    return device.is_cpu() ? on_cpu : on_gpu;
  }

  c10::Stream Take(c10::Device device) {
    std::unique_lock lock(mutex_);
    for (; made_ < DeviceLane::kCount; ++made_) {
      free_.push_back(
          device.is_cpu()
              ? c10::Stream(c10::Stream::DEFAULT, device)
              : c10::impl::VirtualGuardImpl(device.type()).getStreamFromGlobalPool(device));
    }
    freed_.wait(lock, [&] { return !free_.empty(); });
    const c10::Stream stream = free_.back();
    free_.pop_back();
    return stream;
  }

  void Return(c10::Stream stream) {
    const std::scoped_lock lock(mutex_);
    free_.push_back(stream);
    freed_.notify_one();
  }

 private:
  std::mutex mutex_;
  std::condition_variable freed_;
  std::vector<c10::Stream> free_;
  int made_ = 0;
};

}  // namespace

DeviceLane::DeviceLane(c10::Device device) : stream_(Streams::Of(device).Take(device)) {}

DeviceLane::~DeviceLane() { Streams::Of(stream_.device()).Return(stream_); }

}  // namespace spare
