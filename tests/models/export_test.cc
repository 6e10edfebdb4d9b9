#include "data/generated_shop.h"
#include "models/nn/retriever.h"
#include "models/registry.h"
#include "models/training/first_stage_trainer.h"
#include "models/training/training_loop.h"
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
  const LearnerOptions options = {
      .settings = Must(Settings::Parse(architecture.settings, GetParam().settings)),
      .catalog = &log.catalog};
  const Network network =
      dynamic_cast<FirstStageLearner&>(*architecture.make_learner(options)).network();
  FirstStageWeights weights(options, network);
  ASSERT_OK(weights.TakeIn(history, 0.1));
  const Phase phase = {.rate = 0.01F, .examples = Examples(history, 0, history.size())};
  const StepBatch batch(history, phase.examples, network, {}, {});
  const at::Tensor untrained = weights.TargetLogits(batch);
  Progress silent;
  ASSERT_OK(Train(phase, history, options, network, weights, silent));
  const at::Tensor trained = weights.TargetLogits(batch);
  EXPECT_GT(trained.mean().item<float>(), untrained.mean().item<float>());

  Blobs blobs;
  weights.Save(blobs);
  const auto stage = Must(Retriever::Take(blobs, Device::kCpu));
  for (size_t i = 0; i < phase.examples.size(); i += 7) {
    const Session prefix = phase.examples[i].prefix(history);
    const ItemIndex target = phase.examples[i].target(history);
    const auto results =
        Must(stage->Retrieve(std::vector<Query>{{{prefix.begin(), prefix.end()}}}));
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
