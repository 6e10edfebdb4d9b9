#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "models/model.h"
#include "models/nn/script.h"
#include "models/training/layers/convolution.h"
#include "models/training/layers/random.h"
#include "models/training/losses/miner.h"

namespace spare {

// How any first stage is trained, with the default model's values.
inline constexpr std::array kTrainingSettings = {
    Setting{"dimensions", 100, 2, 1024, true, "numbers in an item's vector"},
    Setting{"dropout", 0.3, 0, 0.9, false, "dropout on a session's item vectors"},
    Setting{"epochs", 3, 0.01, 100, false, "passes over the sessions"},
    Setting{"batch", 512, 1, 8192, true, "most examples in a step"},
    Setting{"min_prefix", 1, 1, 50, true, "fewest events before a target that is learned from"},
    Choice("softmax", "sampled full", "which items a target competes with"),
    Setting{"negatives", 1024, 1, 65536, true, "with softmax=sampled: items drawn for a step"},
    Choice("optimiser", "rowwise adam",
           "for embeddings: RMSProp on a batch's rows, or Adam on all"),
    Choice("schedule", "linear steps",
           "the rate rises and falls, or drops to a tenth every 3 epochs"),
    Setting{"rate", 4e-3, 1e-6, 1, false, "peak learning rate"},
    Setting{"l2", 1e-5, 0, 1, false, "weight of the L2 penalty"},
    Setting{"newest", 0.07, 0, 0.5, false,
            "least share of sessions left for the second stage and for fine-tuning"},
    Setting{"catch_up", 3, 0, 100, false,
            "fine-tuning passes over those, and over the validation sessions"},
};

// The way of training that both papers use, followed by `own` assignments.
inline std::vector<std::string> AsInThePapers(const std::vector<std::string>& own) {
  std::vector<std::string> all = {"batch=100",  "softmax=full", "optimiser=adam", "schedule=steps",
                                  "rate=0.001", "newest=0",     "catch_up=1",     "dropout=0.2"};
  all.insert(all.end(), own.begin(), own.end());
  return all;
}

// How one first stage is trained.
struct FirstStageOptions {
  enum class Attributes : uint8_t {
    kUnused,
    kInItemVectors,  // If the items have any.
    kAsSideVectors,  // The encoder gets them beside the item vectors, and needs them.
  };

  // Reads kTrainingSettings and kGraphSettings.
  explicit FirstStageOptions(const LearnerOptions& options) : learner(options) {}

  LearnerOptions learner;
  GraphOptions graph{learner.settings};
  size_t dimensions = learner.settings.Count("dimensions");
  float dropout = learner.settings.Number("dropout");
  float epochs = learner.settings.Number("epochs");
  size_t batch = learner.settings.Count("batch");
  size_t min_prefix = learner.settings.Count("min_prefix");
  bool full_softmax = learner.settings.Is("softmax", "full");
  size_t negatives = learner.settings.Count("negatives");
  bool adam_embeddings = learner.settings.Is("optimiser", "adam");
  bool stepped_schedule = learner.settings.Is("schedule", "steps");
  float rate = learner.settings.Number("rate");
  float l2 = learner.settings.Number("l2");
  float newest_share = learner.settings.Number("newest");
  float fine_tuning_epochs = learner.settings.Number("catch_up");

  // The architecture sets the rest. This makes an untrained encoder, as SessionBatch describes one.
  std::function<Script(Random&, at::Device)> new_encoder;
  size_t events = 0;        // The newest of a session that the encoder reads.
  bool unit_items = false;  // Whether item vectors are scaled to unit length.
  Attributes attributes = Attributes::kUnused;
  std::optional<ContrastiveOptions> contrastive;  // It needs unit items.

  // A small log leaves a larger share for fine-tuning, up to a quarter, to give this many examples.
  float wanted_newest_examples = 0;

  // For a model that ranks the session's own items by other means: whether they are left out of the
  // negatives, and how many in a thousand are kept of the examples whose target is one of them.
  bool excludes_session_from_negatives = false;
  size_t repeats_kept = 1000;
};

}  // namespace spare
