// The networks' twins in C++, against their TorchScript.

#include <c10/core/InferenceMode.h>

#include "models/nn/script.h"
#include "models/spare/candidates.h"
#include "models/spare/native_encoder.h"
#include "models/spare/ranker.h"
#include "search/tensors.h"
#include "tests/support/instruction_sets.h"
#include "tests/support/trained.h"

namespace spare {
namespace {

class NativeImplementations : public testing::TestWithParam<Ids> {};

TEST_P(NativeImplementations, ComputeWhatTheScriptsDo) {
  const TrainedModel model(GenerateShop({.sessions = 300}), {.settings = GetParam()});
  const Blobs stored = Must(model.store.Read(model.trained.version)).blobs;
  std::vector<Blobs> copies(5, stored);
  const auto scripted = Must(Retriever::Take(copies[0], Device::kCpu));
  const auto twin = Must(Retriever::Take(copies[1], Device::kCpu, MakeNativeEncoder));
  std::mt19937 random(1);
  std::vector<Query> queries(60);
  for (size_t q = 0; q < queries.size(); ++q) {
    while (queries[q].session.size() <= q)
      queries[q].session.push_back(static_cast<ItemIndex>(random() % model.log.catalog.size()));
  }
  const auto vectors = Must(scripted->Retrieve(queries));

  const Candidates candidates =
      Must(Must(CandidateGenerator::Take(copies[2], Device::kCpu)).Gather(queries));
  const std::span flat(reinterpret_cast<const float*>(candidates.features.data()),
                       candidates.features.size() * kFeatureCount);
  const c10::InferenceMode no_gradients;
  const at::Tensor scores =
      Must(Script::Take("ranker", copies[3], at::kCPU))
          ->Run("forward", {AsTensor(flat, at::kCPU).view({-1, kFeatureCount})});
  const std::vector<float> expected(Elements<float>(scores).begin(), Elements<float>(scores).end());
  const Ranker ranker = Must(Ranker::Take(copies[4]));

  OnEveryInstructionSet([&] {
    const auto near = testing::FloatNear(1e-4);
    const auto results = Must(twin->Retrieve(queries));
    for (size_t q = 0; q < queries.size(); ++q)
      EXPECT_THAT(results[q].session_vector, testing::Pointwise(near, vectors[q].session_vector));
    EXPECT_THAT(Must(ranker.Score(candidates.features)), testing::Pointwise(near, expected));
  });
}

INSTANTIATE_TEST_SUITE_P(Shapes, NativeImplementations,
                         testing::Values(Ids{}, Ids{"dimensions=37", "attention=41",
                                                    "positions=from_first"}));

}  // namespace
}  // namespace spare
