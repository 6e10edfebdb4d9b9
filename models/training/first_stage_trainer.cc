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

constexpr float kFineTuningRate = 0.625F;  // As a share of the first rate.

// Where the newest sessions of `history` begin.
size_t NewestBegin(const History& history, const FirstStageOptions& options) {
  const auto examples = static_cast<float>(history.events().size() - history.size());
  const float share =
      std::max(std::min(options.wanted_newest_examples / examples, 0.25F), options.newest_share);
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

void ThinRepeats(const History& history, const FirstStageOptions& options, Random& random,
                 std::vector<Example>& examples) {
  if (options.repeats_kept >= 1000) return;
  std::erase_if(examples, [&](Example example) {
    const Session read = Newest(example.prefix(history), options.events);
    return std::ranges::count(read, example.target(history)) > 0 &&
           random.Below(1000) >= options.repeats_kept;
  });
}

class OneStageLearner : public Learner {
 public:
  explicit OneStageLearner(FirstStageOptions options) : trainer_(std::move(options)) {}

  absl::StatusOr<Artifacts> Learn(const History& history, Progress& progress) override {
    return Catching("training", [&]() -> absl::StatusOr<Artifacts> {
      if (!trainer_.is_fitted()) SPARE_RETURN_IF_ERROR(trainer_.Fit(history, progress));
      return trainer_.FineTune(history, progress);
    });
  }

 private:
  FirstStageTrainer trainer_;
};

}  // namespace

FirstStageTrainer::FirstStageTrainer(FirstStageOptions options) : options_(std::move(options)) {}
FirstStageTrainer::~FirstStageTrainer() = default;

absl::Status FirstStageTrainer::Fit(const History& history, Progress& progress) {
  SetTensorThreads(options_.learner.threads);
  first_unseen_ = NewestBegin(history, options_);
  const History older = history.Oldest(first_unseen_);
  fitted_ = std::make_unique<FirstStageWeights>(options_);
  SPARE_RETURN_IF_ERROR(fitted_->AddItems(older, 1 / std::sqrt(options_.dimensions)));

  Phase phase = {"encoder", options_.rate, options_.stepped_schedule ? options_.epochs : 0};
  phase.examples = Passes(Examples(older, 0, older.size(), options_.min_prefix), options_.epochs,
                          fitted_->random());
  if (phase.examples.empty()) return BadInput("no session is longer than min_prefix");
  ThinRepeats(older, options_, fitted_->random(), phase.examples);
  return Train(phase, older, options_, *fitted_, progress);
}

Artifacts FirstStageTrainer::Export() const { return fitted_->Export(); }

absl::StatusOr<Artifacts> FirstStageTrainer::FineTune(const History& history,
                                                      Progress& progress) const {
  SetTensorThreads(options_.learner.threads);
  FirstStageWeights weights = *fitted_;  // A second fine-tuning on top of the first would overfit.
  Random& random = weights.random();
  // Small, so that a new item starts as the sum of its neighbours.
  SPARE_RETURN_IF_ERROR(weights.AddItems(history, 0.01));

  Phase phase = {"fine-tuning", kFineTuningRate * options_.rate};
  phase.examples = Passes(Examples(history, first_unseen_, history.size(), options_.min_prefix),
                          options_.fine_tuning_epochs, random);
  const std::vector<Example> older = Examples(history, 0, first_unseen_, options_.min_prefix);
  for (size_t left = phase.examples.size(); left > 0; --left)
    phase.examples.push_back(older[random.Below(older.size())]);
  std::ranges::shuffle(phase.examples, random.engine());
  ThinRepeats(history, options_, random, phase.examples);
  SPARE_RETURN_IF_ERROR(Train(phase, history, options_, weights, progress));
  return weights.Export();
}

std::unique_ptr<Learner> MakeOneStageLearner(FirstStageOptions options) {
  return std::make_unique<OneStageLearner>(std::move(options));
}

}  // namespace spare
