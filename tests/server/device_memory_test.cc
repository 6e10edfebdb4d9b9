#include <c10/core/CPUAllocator.h>

#include <atomic>

#include "cli/client/client.h"
#include "search/gpu/device_scorer.h"
#include "server/runtime/reloader.h"
#include "server/server.h"
#include "tests/support/trained.h"

namespace spare {
namespace {

// Stands in for a GPU's memory while it lives. If tight, it has room for a batch and no more.
class FakeMemory : public c10::Allocator {
 public:
  FakeMemory() { c10::SetCPUAllocator(this, UINT8_MAX); }
  ~FakeMemory() override { c10::SetCPUAllocator(usual_, UINT8_MAX); }

  c10::DataPtr allocate(size_t bytes) override {
    TORCH_CHECK_WITH(OutOfMemoryError, !is_tight || bytes < 200'000, "out of memory");
    TORCH_CHECK(!is_broken, "CUDA error: an illegal memory access was encountered");
    peak = std::max<size_t>(peak, used += bytes);
    auto* const block = new Block(c10::GetDefaultCPUAllocator()->allocate(bytes), bytes);
    return {block->memory.get(), block, [](void* own) { delete static_cast<Block*>(own); },
            c10::kCPU};
  }
  void copy_data(void* to, const void* from, size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }

  std::atomic<bool> is_tight = false;
  std::atomic<bool> is_broken = false;
  static inline std::atomic<size_t> used = 0;
  std::atomic<size_t> peak = 0;

 private:
  struct Block {
    ~Block() { used -= bytes; }

    c10::DataPtr memory;
    size_t bytes;
  };

  c10::Allocator* usual_ = c10::GetCPUAllocator();
};

TEST(DeviceMemory, RunningOutDuringAReloadLeavesTheOldVersionServing) {
  const TrainedModel model(GenerateShop({.sessions = 200}));
  const StoredVersion version = Must(model.store.Read(model.trained.version));
  FakeMemory memory;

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
      Must(model.store.Publish(version.manifest.training(), version.components)).version;
  failures.wait(0);
  const v1::RecommendRequest request = RequestFor(model.SessionIds(0));
  const v1::RecommendResponse reply = Must(SystemOf(deployment.serving()->current).AskOne(request));
  EXPECT_EQ(reply.model_version(), model.trained.version);
  ExpectSameItems(reply, model.Ask(request));

  memory.is_tight = false;
  swaps.wait(0);
  EXPECT_EQ(deployment.serving()->current->name(), next);
}

TEST(DeviceMemory, NoBatchTakesMoreThanWasCheckedAtLoading) {
  std::mt19937 random(1);
  ItemVectors vectors = {16, std::vector<float>(size_t{16} * 200'000)};
  for (float& value : vectors.values) value = std::normal_distribution<float>()(random);
  FakeMemory memory;
  const auto scorer = Must(DeviceScorer::Make(vectors, Device::kCudaOnCpu));
  const size_t loaded = FakeMemory::used;
  EXPECT_GE(memory.peak - loaded, 4 * scorer->workspace());

  for (const auto& [count, k, boosts] : {std::array{128, 100, 1}, {16, 6400, 0}, {4, 6400, 100}}) {
    std::vector<ScoreQuery> queries;
    std::vector<std::vector<Boost>> all_boosts(count);
    for (ItemIndex q = 0; q < count; ++q) {
      ScoreQuery& query = queries.emplace_back(vectors[q], k);
      for (int b = 0; b < boosts; ++b) {
        auto items = std::make_shared<ItemSet>();
        items->Add(1000 + q);
        all_boosts[q].push_back({items, 100});
      }
      query.boosts = all_boosts[q];
    }
    memory.peak = 0;
    const std::vector<Ranking> found = Must(scorer->TopK(queries));
    EXPECT_LE(memory.peak - loaded, scorer->workspace()) << count;
    const std::vector<Ranking> expected = Must(MakeInt8Scorer(vectors)->TopK(queries));
    for (int q = 0; q < count; ++q) EXPECT_EQ(found[q].front().item, expected[q].front().item);
  }
}

TEST(DeviceMemory, ALastingErrorEndsTheServerAndAPassingOneDoesNot) {
  const std::string store = Shop().folder.path();
  FakeMemory memory;
  std::atomic<int> fatal = 0;
  const auto server = Must(Server::Start({.store = store,
                                          .addresses = {"127.0.0.1:0", "127.0.0.1:0"},
                                          .device = Device::kCudaOnCpu,
                                          .on_fatal = [&](const absl::Status&) { ++fatal; }}));
  const Client client(server->addresses().listen);
  memory.is_tight = true;
  EXPECT_THAT(client.Recommend(RequestFor(Shop().SessionIds(0), 1000)),
              FailsWith(absl::StatusCode::kInternal, "out of memory"));
  EXPECT_EQ(fatal, 0);
  memory.is_broken = true;
  EXPECT_THAT(client.Recommend(RequestFor(Shop().SessionIds(0))),
              FailsWith(absl::StatusCode::kInternal, "only a restart"));
  EXPECT_EQ(fatal, 1);
}

}  // namespace
}  // namespace spare
