#include "data/generated_shop.h"
#include "models/nn/retriever.h"
#include "models/registry.h"
#include "models/spare/spare.h"
#include "models/srgnn/srgnn.h"
#include "models/training/first_stage_trainer.h"
#include "models/training/training_loop.h"
#include "recommend/version.h"
#include "search/kernels.h"
#include "search/tensors.h"
#include "tests/support/support.h"

namespace spare {
namespace {

struct Variant {
  std::string model;
  Ids settings;
};

class Exported : public testing::TestWithParam<Variant> {};

TEST_P(Exported, ScoresAsItDidInTraining) {
  const EventLog log = GenerateShop({.sessions = 200});
  const History history(log.sessions);
  const Architecture& architecture = *Must(FindArchitecture(GetParam().model));
  const LearnerOptions learner = {
      .settings = Must(Settings::Parse(architecture.settings, GetParam().settings)),
      .catalog = &log.catalog};
  const FirstStageOptions options =
      GetParam().model.starts_with("spare") ? SpareOptions(learner) : SrgnnOptions(learner);
  FirstStageWeights weights(options);
  ASSERT_OK(weights.AddItems(history, 0.1));
  const Phase phase = {.rate = 0.01F, .examples = Examples(history, 0, history.size())};
  const StepBatch batch(history, phase.examples, options, {}, {});
  const at::Tensor untrained = weights.TargetLogits(batch);
  Progress silent;
  ASSERT_OK(Train(phase, history, options, weights, silent));
  const at::Tensor trained = weights.TargetLogits(batch);
  EXPECT_GT(trained.mean().item<float>(), untrained.mean().item<float>());

  Version version = Version::Of(architecture.name, weights.Export(), log.catalog, history);
  const TemporaryFolder folder;
  const Store store(folder.path());
  version = Must(ReadVersion(store, Must(store.Publish({}, Must(ToComponents(version)))).version));
  const RetrieverArtifacts retriever = version.artifacts.retriever.value_or(RetrieverArtifacts());
  const auto stage = Must(Retriever::Make(retriever, Device::kCpu, MakeScriptEncoder));
  for (size_t i = 0; i < phase.examples.size(); i += 7) {
    const Session prefix = phase.examples[i].prefix(history);
    const ItemIndex target = phase.examples[i].target(history);
    const auto results = Must(stage->Retrieve(std::vector<Query>{{.session = prefix}}));
    float logit = 0;
    kernels::DotProducts(results[0].session_vector, stage->vectors(), {&target, 1}, {&logit, 1});
    ASSERT_NEAR(logit, Elements<float>(trained)[i], 1e-3);
  }
}

INSTANTIATE_TEST_SUITE_P(
    Models, Exported,
    testing::Values(Variant{"spare"},
                    Variant{"spare", {"softmax=full", "contrastive=self", "graph=paper"}},
                    Variant{"spare-paper"},
                    Variant{"spare-paper",
                            {"layers=2", "positions=from_first", "similarity=levenshtein"}},
                    Variant{"srgnn"}, Variant{"srgnn", {"graph=paper", "softmax=sampled"}},
                    Variant{"srgnn-si"}, Variant{"srgnn-msi"}, Variant{"srgnn-aw"},
                    Variant{"srgnn-aw", {"side=mean", "p=3", "last_in_sum=0"}}));

}  // namespace
}  // namespace spare
