#include "models/training/training_loop.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <future>
#include <optional>

#include "core/status.h"
#include "models/training/losses/miner.h"

namespace spare {
namespace {

// Under the linear schedule a small log takes smaller batches, so that a pass still has many steps.
size_t BatchSize(const History& history, const FirstStageOptions& options) {
  constexpr size_t kSmallest = 16;
  constexpr size_t kWantedSteps = 200;
  if (options.stepped_schedule) return options.batch;
  const size_t examples = history.events().size() - history.size();
  return std::min(std::max(examples / kWantedSteps, kSmallest), options.batch);
}

float Rate(const Phase& phase, size_t step, size_t steps) {
  if (phase.stepped_epochs == 0) return ScheduledRate(phase.rate, step, steps);
  const double epoch =
      phase.stepped_epochs * static_cast<double>(step) / static_cast<double>(steps);
  return phase.rate * static_cast<float>(std::pow(0.1, std::floor(epoch / 3)));
}

using Step = std::function<float(std::span<const Example>, const Contrasts&, StepSize)>;

Step MakeStep(const History& history, const FirstStageOptions& options,
              FirstStageWeights& weights) {
  if (options.full_softmax && options.learner.device == Device::kCpu) {
    return [&, softmax = FullSoftmax(options.unit_items, options.learner.threads),
            all = weights.PlanForAll()](std::span<const Example> examples,
                                        const Contrasts& contrasts, StepSize size) {
      return weights.Step(StepBatch(history, examples, options, {}, contrasts), softmax, all, size);
    };
  }
  // A sample with room to spare for every item is the full softmax.
  const size_t sample = options.full_softmax ? 2 * history.items() : options.negatives;
  return [&, softmax = SampledSoftmax(history, sample, options.learner.device != Device::kCpu)](
             std::span<const Example> examples, const Contrasts& contrasts, StepSize size) mutable {
    return weights.Step(
        StepBatch(history, examples, options, softmax.Draw(weights.random()), contrasts), softmax,
        size);
  };
}

}  // namespace

absl::Status Train(const Phase& phase, const History& history, const FirstStageOptions& options,
                   FirstStageWeights& weights, Progress& progress) {
  const size_t count = phase.examples.size();
  if (count == 0) return absl::OkStatus();
  const size_t batch = BatchSize(history, options);
  const size_t steps = (count + batch - 1) / batch;
  const auto examples = [&](size_t step) {
    return std::span(phase.examples)
        .first((step + 1) * count / steps)
        .subspan(step * count / steps);
  };
  // Threads would spend a small step waiting for each other.
  constexpr size_t kBatchWorthSharing = 256;
  const bool is_small =
      batch < kBatchWorthSharing && !options.full_softmax && !options.adam_embeddings;
  SetTensorThreads(is_small ? 1 : options.learner.threads);
  const Step take_step = MakeStep(history, options, weights);

  // Given a second thread, a step's contrasts are mined during the step before.
  std::optional<Miner> miner;
  if (options.contrastive)
    miner.emplace(history, *options.contrastive, options.events, weights.random().engine()());
  const auto mine = [&](size_t step) {
    return std::async(
        miner && options.learner.threads > 1 ? std::launch::async : std::launch::deferred,
        [&, step] { return miner ? miner->Mine(examples(step)) : Contrasts(); });
  };

  progress.Begin(phase.name, steps);
  std::future<Contrasts> next = mine(0);
  for (size_t step = 0; step < steps; ++step) {
    const Contrasts contrasts = next.get();
    if (step + 1 < steps) next = mine(step + 1);
    const float loss = take_step(examples(step), contrasts, {Rate(phase, step, steps), options.l2});
    if (!std::isfinite(loss)) return NotFinite("the training loss is");
    progress.Step(loss);
  }
  progress.End();
  return absl::OkStatus();
}

}  // namespace spare
