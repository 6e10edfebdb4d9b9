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

// The ranker learns once, from the sessions that the fitted first stage has not seen.
class TwoStageLearner : public Learner {
 public:
  explicit TwoStageLearner(const LearnerOptions& options)
      : first_stage_(SpareOptions(options)), options_(options), catalog_(*options.catalog) {
    if (options.settings.Count("attributes") != 0) content_ = ContentTable::Of(catalog_);
  }

  absl::StatusOr<Artifacts> Learn(const History& history, Progress& progress) override {
    return Catching("training", [&]() -> absl::StatusOr<Artifacts> {
      if (!first_stage_.is_fitted()) SPARE_RETURN_IF_ERROR(Fit(history, progress));
      SPARE_ASSIGN_OR_RETURN(Artifacts artifacts, first_stage_.FineTune(history, progress));
      AddSecondStage(history, artifacts);
      return artifacts;
    });
  }

 private:
  absl::Status Fit(const History& history, Progress& progress) {
    SPARE_RETURN_IF_ERROR(first_stage_.Fit(history, progress));
    Artifacts fitted = first_stage_.Export();
    const History older = history.Oldest(first_stage_.first_unseen());
    AddSecondStage(older, fitted);
    std::optional<ColdStartSimulation> cold_start;
    if (fitted.content) cold_start.emplace(catalog_, older, history.items(), *fitted.vectors());
    SPARE_ASSIGN_OR_RETURN(const auto generator, CandidateGenerator::Make(fitted, options_.device));
    SPARE_ASSIGN_OR_RETURN(
        ranker_, LearnRanker(generator, history, older.size(), cold_start ? &*cold_start : nullptr,
                             options_, progress));
    return absl::OkStatus();
  }

  // Its graph replaces the first stage's, and is wider, since the ranker can learn what to ignore.
  void AddSecondStage(const History& history, Artifacts& artifacts) const {
    const LinkOptions links = {.window = options_.reads_graph ? size_t{8} : 0,
                               .distance_power = 0.5F,
                               .max_links = 64,
                               .threads = options_.threads};
    artifacts.graph = ItemGraph::Build(history, links, CandidateGenerator::kFromGraph);
    artifacts.ranker = {ranker_.network, ranker_.features, MeasureItems(history)};
    if (!content_.empty())
      artifacts.content.emplace(content_).Count(catalog_, history, options_.threads);
  }

  FirstStageTrainer first_stage_;
  RankerOptions options_;
  const Catalog& catalog_;
  ContentTable content_;
  RankerArtifacts ranker_;
};

}  // namespace

FirstStageOptions SpareOptions(const LearnerOptions& learner) {
  const Settings& settings = learner.settings;
  FirstStageOptions options(learner);
  options.new_encoder = std::bind_front(NewEncoder, settings);
  options.events = kMaxEvents;
  options.unit_items = true;
  if (settings.Count("attributes") != 0)
    options.attributes = FirstStageOptions::Attributes::kInItemVectors;
  if (!settings.Is("contrastive", "none")) options.contrastive.emplace(settings);
  if (settings.Count("second_stage") != 0) {
    options.wanted_newest_examples = 20000;
    options.excludes_session_from_negatives = true;
    options.repeats_kept = 300;
  }
  return options;
}

std::unique_ptr<Learner> MakeSpareLearner(const LearnerOptions& options) {
  if (options.settings.Count("second_stage") == 0)
    return MakeOneStageLearner(SpareOptions(options));
  return std::make_unique<TwoStageLearner>(options);
}

}  // namespace spare
