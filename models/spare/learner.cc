#include <ATen/ops/full.h>

#include <cmath>
#include <memory>

#include "core/status.h"
#include "models/spare/candidates.h"
#include "models/spare/ranker_learner.h"
#include "models/spare/spare.h"
#include "models/training/first_stage_trainer.h"

namespace spare {
namespace {

constexpr char kSource[] =
#include "models/spare/encoder.torchscript.inc"
    ;

Script NewEncoder(const Settings& settings, Random& random, at::Device device) {
  const auto dimensions = static_cast<int64_t>(settings.Count("dimensions"));
  const auto width = static_cast<int64_t>(settings.Count("attention"));
  const auto weights = [&](at::IntArrayRef shape) {
    return random.Uniform(shape, 1 / std::sqrt(dimensions));
  };
  const Script::Attributes attributes = {
      .parameters = {{"positions", weights({kMaxEvents, width})},
                     {"w1", weights({dimensions, width})},
                     {"w2", weights({width, width})},
                     {"w3", weights({dimensions, width})},
                     {"b2", weights({width})},
                     {"q", weights({width, 1})}},
      .constants = {{"scale", at::full({}, settings.Number("w_z"))}},
      .switches = {{"from_first", settings.Is("positions", "from_first")}},
  };
  return {"Encoder", kSource, attributes, device};
}

class TwoStageLearner : public FirstStageLearner {
 public:
  using FirstStageLearner::FirstStageLearner;

 private:
  absl::Status LearnSecondStage(Blobs& first_stage, const History& history, size_t unseen,
                                Progress& progress) override {
    CandidateGenerator::Save(history.Oldest(unseen), options(), first_stage);
    SPARE_ASSIGN_OR_RETURN(const auto source,
                           CandidateGenerator::Take(first_stage, options().device));
    SPARE_ASSIGN_OR_RETURN(ranker_, LearnRanker(source, history, unseen, options(), progress));
    return absl::OkStatus();
  }

  void SaveSecondStage(const History& history, Blobs& blobs) const override {
    blobs.insert(ranker_.begin(), ranker_.end());
    CandidateGenerator::Save(history, options(), blobs);
  }

  Blobs ranker_;
};

}  // namespace

std::unique_ptr<Learner> MakeSpareLearner(const LearnerOptions& options) {
  const Settings& settings = options.settings;
  const Network network = {
      .new_encoder = NewEncoder,
      .events = kMaxEvents,
      .unit_items = true,
      .attributes = settings.Count("attributes") != 0 ? Network::Attributes::kInItemVectors
                                                      : Network::Attributes::kUnused,
      .contrastive = !settings.Is("contrastive", "none"),
      .has_second_stage = settings.Count("second_stage") != 0,
  };
  if (network.has_second_stage) return std::make_unique<TwoStageLearner>(options, network);
  return std::make_unique<FirstStageLearner>(options, network);
}

}  // namespace spare
