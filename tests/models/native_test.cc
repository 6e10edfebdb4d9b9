// The networks' native implementations, against their TorchScript.

#include <c10/core/InferenceMode.h>

#include "models/nn/ranker.h"
#include "models/nn/script.h"
#include "models/spare/candidates.h"
#include "models/spare/native_encoder.h"
#include "search/tensors.h"
#include "tests/support/instruction_sets.h"
#include "tests/support/trained.h"

namespace spare {
namespace {

class NativeImplementations : public testing::TestWithParam<Ids> {};

TEST_P(NativeImplementations, ComputeWhatTheScriptsDo) {
  const TrainedModel model(GenerateShop({.sessions = 300}), {.settings = GetParam()});
  const Artifacts artifacts = model.Stored().artifacts;
  const auto retriever = [&](MakeEncoder make_encoder) {
    return Must(Retriever::Make(artifacts.retriever.value(), Device::kCpu, make_encoder));
  };
  const auto native = retriever(MakeNativeEncoder);
  std::mt19937 random(1);
  std::vector<std::vector<ItemIndex>> sessions(60);
  std::vector<Query> queries;
  for (std::vector<ItemIndex>& session : sessions) {
    while (session.size() <= queries.size())
      session.push_back(static_cast<ItemIndex>(random() % model.log.catalog.size()));
    queries.push_back({.session = session});
  }
  const auto vectors = Must(retriever(MakeScriptEncoder)->Retrieve(queries));

  const RankerArtifacts stored = artifacts.ranker.value_or(RankerArtifacts());
  const Candidates candidates =
      Must(Must(CandidateGenerator::Make(artifacts, Device::kCpu)).Gather(queries));
  const c10::InferenceMode no_gradients;
  const at::Tensor features = AsTensor(std::span(candidates.features), at::kCPU);
  std::vector<int64_t> columns;
  columns.reserve(stored.features.size());
  for (const std::string& name : stored.features)
    columns.push_back(std::ranges::find(FeatureNames(), name) - FeatureNames().begin());
  const at::Tensor rows = features.view({-1, std::ssize(FeatureNames())});
  const at::Tensor scores =
      Script(stored.network, at::kCPU)
          .Run("forward", {rows.index_select(1, AsTensor(std::span(columns), at::kCPU))});
  const std::vector<float> expected(Elements<float>(scores).begin(), Elements<float>(scores).end());
  const Ranker ranker = Must(Ranker::Make(stored, FeatureNames()));

  OnEveryInstructionSet([&] {
    const auto near = testing::FloatNear(1e-4);
    const auto results = Must(native->Retrieve(queries));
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
