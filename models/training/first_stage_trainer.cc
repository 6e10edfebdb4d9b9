#include "models/training/first_stage_trainer.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/status.h"
#include "models/training/examples.h"
#include "models/training/first_stage_weights.h"
#include "models/training/training_loop.h"

namespace spare {
namespace {

constexpr float kCatchUpRate = 0.625F;  // As a share of the first rate.

// Where the newest sessions of `history` begin. A small log gives them a larger share, so that the
// second stage has something to learn from.
size_t NewestBegin(const History& history, const Settings& settings, const Network& network) {
  constexpr float kWantedExamples = 20000;
  const auto examples = static_cast<float>(history.events().size() - history.size());
  const float wanted = network.has_second_stage ? std::min(kWantedExamples / examples, 0.25F) : 0;
  const float share = std::max(wanted, settings.Number("newest"));
  return history.size() - static_cast<size_t>(share * static_cast<float>(history.size()));
}

// `passes` shuffled passes over `examples`; the last may be a part of one.
std::vector<Example> Passes(std::vector<Example> examples, float passes, Random& random) {
  std::vector<Example> order;
  auto left = static_cast<size_t>(std::ceil(passes * static_cast<double>(examples.size())));
  for (; left > 0; left -= std::min(left, examples.size())) {
    std::ranges::shuffle(examples, random.engine());
    order.insert(order.end(), examples.begin(), examples.begin() + std::min(left, examples.size()));
  }
  return order;
}

// A second stage ranks the session's own items by other means, so the encoder is spared most of the
// examples that repeat one.
void ThinRepeats(const History& history, const Network& network, Random& random,
                 std::vector<Example>& examples) {
  constexpr size_t kKeptInThousand = 300;
  if (!network.has_second_stage) return;
  std::erase_if(examples, [&](Example example) {
    const Session read = Newest(example.prefix(history), network.events);
    return std::ranges::count(read, example.target(history)) > 0 &&
           random.Below(1000) >= kKeptInThousand;
  });
}

}  // namespace

FirstStageLearner::FirstStageLearner(LearnerOptions options, const Network& network)
    : options_(std::move(options)), network_(network) {}

FirstStageLearner::~FirstStageLearner() = default;

absl::StatusOr<Blobs> FirstStageLearner::Learn(const History& history, Progress& progress) {
  return Catching("training", [&]() -> absl::StatusOr<Blobs> {
    SetTensorThreads(options_.threads);
    if (fitted_ == nullptr) SPARE_RETURN_IF_ERROR(Fit(history, progress));
    SPARE_ASSIGN_OR_RETURN(Blobs blobs, CatchUp(history, progress));
    SaveSecondStage(history, blobs);
    return blobs;
  });
}

absl::Status FirstStageLearner::Fit(const History& history, Progress& progress) {
  const Settings& settings = options_.settings;
  newest_ = NewestBegin(history, settings, network_);
  const History older = history.Oldest(newest_);
  fitted_ = std::make_unique<FirstStageWeights>(options_, network_);
  SPARE_RETURN_IF_ERROR(fitted_->TakeIn(older, 1 / std::sqrt(settings.Count("dimensions"))));

  Phase phase = {"encoder", settings.Number("rate")};
  if (settings.Is("schedule", "steps")) phase.stepped_epochs = settings.Number("epochs");
  phase.examples = Passes(Examples(older, 0, older.size(), settings.Count("min_prefix")),
                          settings.Number("epochs"), fitted_->random());
  if (phase.examples.empty()) return BadInput("no session is longer than min_prefix");
  ThinRepeats(older, network_, fitted_->random(), phase.examples);
  SPARE_RETURN_IF_ERROR(Train(phase, older, options_, network_, *fitted_, progress));
  if (!network_.has_second_stage) return absl::OkStatus();

  Blobs first_stage;
  fitted_->Save(first_stage);
  return LearnSecondStage(first_stage, history, newest_, progress);
}

absl::StatusOr<Blobs> FirstStageLearner::CatchUp(const History& history, Progress& progress) const {
  const Settings& settings = options_.settings;
  // Each catch-up starts from the same weights: a second one on top would overfit.
  FirstStageWeights weights = *fitted_;
  Random& random = weights.random();
  // Small, so that a new item starts as the sum of its neighbours.
  SPARE_RETURN_IF_ERROR(weights.TakeIn(history, 0.01));

  const size_t min_prefix = settings.Count("min_prefix");
  Phase phase = {"catch-up", kCatchUpRate * settings.Number("rate")};
  phase.examples = Passes(Examples(history, newest_, history.size(), min_prefix),
                          settings.Number("catch_up"), random);
  const std::vector<Example> older = Examples(history, 0, newest_, min_prefix);
  for (size_t left = phase.examples.size(); left > 0; --left)
    phase.examples.push_back(older[random.Below(older.size())]);
  std::ranges::shuffle(phase.examples, random.engine());
  ThinRepeats(history, network_, random, phase.examples);
  SPARE_RETURN_IF_ERROR(Train(phase, history, options_, network_, weights, progress));

  Blobs blobs;
  weights.Save(blobs);
  return blobs;
}

}  // namespace spare
