#pragma once

#include <array>
#include <string>
#include <vector>

#include "core/settings.h"

namespace spare {

// How any first stage is trained, with the default model's values.
inline constexpr std::array kTrainingSettings = {
    Setting{"dimensions", 100, 2, 1024, true, "numbers in an item's vector"},
    Setting{"dropout", 0.2, 0, 0.9, false, "dropout on a session's item vectors"},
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
            "least share of sessions left for the second stage and the catch-up"},
    Setting{"catch_up", 3, 0, 100, false,
            "closing passes over those, and over the check's sessions"},
};

// The way of training that both papers use, followed by `own` assignments.
inline std::vector<std::string> AsInThePapers(const std::vector<std::string>& own) {
  std::vector<std::string> all = {"batch=100",  "softmax=full", "optimiser=adam", "schedule=steps",
                                  "rate=0.001", "newest=0",     "catch_up=1"};
  all.insert(all.end(), own.begin(), own.end());
  return all;
}

}  // namespace spare
