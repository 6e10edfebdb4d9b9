#include "search/gpu/device_streams.h"

#include <c10/core/StreamGuard.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include <future>
#include <memory>

#include "absl/base/no_destructor.h"
#include "core/thread_pool.h"
#include "search/device.h"

namespace spare {

void RunOnStream(c10::Device device, absl::FunctionRef<void()> work) {
  static absl::NoDestructor<ThreadPool> threads(kStreams);
  const auto task = std::make_shared<std::packaged_task<void()>>([&] {
    SetTensorThreads(1);
    if (device.is_cpu()) return work();  // It has only its default stream.
    thread_local const c10::Stream kStream =
        c10::impl::VirtualGuardImpl(device.type()).getStreamFromGlobalPool(device);
    const c10::StreamGuard guard(kStream);
    work();
  });
  std::future<void> done = task->get_future();
  threads->Post([task] { (*task)(); });
  done.get();
}

}  // namespace spare
