#pragma once

#include <c10/core/StreamGuard.h>

namespace spare {

// One of a few streams, which is this thread's current one while this lives. There are enough to
// keep a GPU busy, and no more, since each holds the memory of its largest batch.
class DeviceLane {
 public:
  static constexpr int kCount = 4;

  // Waits until one is free.
  explicit DeviceLane(c10::Device device);
  DeviceLane(const DeviceLane&) = delete;
  ~DeviceLane();

 private:
  c10::Stream stream_;
  c10::StreamGuard guard_{stream_};
};

}  // namespace spare
