#include "models/training/training_loop.h"

#include <algorithm>
#include <cmath>
#include <deque>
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

// Computes batches' gradients. It has its own samples and dropout, and is for one thread at a time.
using Worker =
    std::function<FirstStageWeights::Gradient(std::span<const Example>, const Contrasts&)>;

Worker MakeWorker(const History& history, const FirstStageOptions& options,
                  const FirstStageWeights& weights, Random& random) {
  if (options.full_softmax && options.learner.device == Device::kCpu) {
    return [&, softmax = FullSoftmax(options.unit_items, options.learner.threads),
            all = weights.PlanForAll()](std::span<const Example> examples,
                                        const Contrasts& contrasts) {
      return weights.GradientOf(StepBatch(history, examples, options, {}, contrasts), softmax, all,
                                random);
    };
  }
  // A sample with room to spare for every item is the full softmax.
  const size_t sample = options.full_softmax ? 2 * history.items() : options.negatives;
  return [&, softmax = SampledSoftmax(history, sample, options.learner.device != Device::kCpu)](
             std::span<const Example> examples, const Contrasts& contrasts) mutable {
    return weights.GradientOf(
        StepBatch(history, examples, options, softmax.Draw(random), contrasts), softmax, random);
  };
}

// Steps that touch few embeddings hardly affect each other, so several take their gradients from
// the same weights, each on its own thread. The updates then follow in order, so the result does
// not depend on timing. Other steps share each operation between the threads.
size_t StepsAtOnce(const FirstStageOptions& options, size_t steps) {
  constexpr int kMost = 4;  // With eight, accuracy starts to fall.
  constexpr size_t kLeastRounds = 40;
  if (options.full_softmax || options.adam_embeddings || options.contrastive ||
      options.learner.device != Device::kCpu)
    return 1;
  return std::clamp<size_t>(steps / kLeastRounds, 1, std::min(options.learner.threads, kMost));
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
  const size_t at_once = StepsAtOnce(options, steps);
  // Threads would spend a small step waiting for each other.
  constexpr size_t kBatchWorthSharing = 256;
  const bool is_small =
      batch < kBatchWorthSharing && !options.full_softmax && !options.adam_embeddings;
  const int sharing = is_small ? 1 : options.learner.threads;
  SetTensorThreads(at_once > 1 ? static_cast<int>(at_once) : sharing);
  std::deque<Random> randoms;
  std::vector<Worker> workers = {MakeWorker(history, options, weights, weights.random())};
  while (workers.size() < at_once) {
    Random& own = randoms.emplace_back(weights.random().engine()(), at::kCPU);
    workers.push_back(MakeWorker(history, options, weights, own));
  }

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
  for (size_t first = 0; first < steps; first += at_once) {
    const Contrasts contrasts = next.get();
    if (first + at_once < steps) next = mine(first + at_once);
    std::vector<FirstStageWeights::Gradient> gradients(std::min(at_once, steps - first));
    ForEachOnTensorThreads(gradients.size(), [&](size_t i) {
      gradients[i] = workers[i](examples(first + i), contrasts);
    });
    for (size_t step = first; const FirstStageWeights::Gradient& gradient : gradients) {
      if (!std::isfinite(gradient.loss)) return NotFinite("the training loss is");
      weights.Update(gradient, {Rate(phase, step++, steps), options.l2});
      progress.Step(gradient.loss);
    }
  }
  progress.End();
  return absl::OkStatus();
}

}  // namespace spare
