#include <c10/core/CPUAllocator.h>

#include <atomic>

#include "absl/cleanup/cleanup.h"
#include "server/reloader.h"
#include "tests/support/trained.h"

namespace spare {
namespace {

// Stands in for a GPU that has room for a batch, and for nothing larger.
class TightMemory : public c10::Allocator {
 public:
  c10::DataPtr allocate(size_t bytes) override {
    TORCH_CHECK_WITH(OutOfMemoryError, !is_tight || bytes < 200'000, "out of memory");
    return c10::GetDefaultCPUAllocator()->allocate(bytes);
  }
  void copy_data(void* to, const void* from, size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }

  std::atomic<bool> is_tight = false;
};

TEST(DeviceMemory, RunningOutDuringAReloadLeavesTheOldVersionServing) {
  const TrainedModel model(GenerateShop({.sessions = 200}));
  const Version version = Must(model.store.Read(model.trained.version));
  TightMemory memory;
  c10::Allocator* const usual = c10::GetCPUAllocator();
  c10::SetCPUAllocator(&memory, UINT8_MAX);
  const absl::Cleanup restore = [&] { c10::SetCPUAllocator(usual, UINT8_MAX); };

  Deployment deployment(Must(OpenState(model.store, {}, StateAccess::kShare)));
  std::atomic<int> failures = 0;
  std::atomic<int> swaps = 0;
  const auto on_load = [&](bool succeeded) {
    std::atomic<int>& count = succeeded ? swaps : failures;
    ++count;
    count.notify_all();
  };
  Reloader reloader(
      model.store, deployment,
      {.device = Device::kCudaOnCpu, .interval = absl::Milliseconds(1), .on_load = on_load});
  ASSERT_OK(reloader.LoadFirst());
  reloader.Watch();
  memory.is_tight = true;
  const std::string next =
      Must(model.store.Publish(version.manifest.training(), version.blobs)).version;
  failures.wait(0);
  const v1::RecommendRequest request = RequestFor(model.SessionIds(0));
  const v1::RecommendResponse reply =
      Must(SubjectOf(deployment.serving()->current).AskOne(request));
  EXPECT_EQ(reply.model_version(), model.trained.version);
  ExpectSameItems(reply, model.Ask(request));

  memory.is_tight = false;
  swaps.wait(0);
  EXPECT_EQ(deployment.serving()->current->name(), next);
}

}  // namespace
}  // namespace spare
