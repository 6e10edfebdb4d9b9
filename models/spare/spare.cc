#include "models/spare/spare.h"

#include <array>

namespace spare {
namespace {

constexpr std::array kSettings = {
    Setting{"dimensions", 100, 2, 1024, true, "numbers in an item's vector"},
    Setting{"attention", 32, 1, 1024, true, "width of the encoder's attention"},
    Setting{"w_z", 12, 1, 30, false, "length of a session's vector; higher is more decisive"},
    Setting{"dropout", 0.2, 0, 0.9, false, "dropout on a session's item vectors"},
    Setting{"neighbours", 8, 0, 64, true, "shortest-path neighbours in an item's vector"},
    Setting{"window", 2, 1, 50, true, "steps within which two items are linked, for those"},
    Setting{"epochs", 3, 0.01, 100, false, "passes over the sessions"},
    Setting{"batch", 512, 1, 65536, true, "most examples in a step"},
    Setting{"negatives", 1024, 1, 65536, true, "items sampled for a step's softmax"},
    Setting{"rate", 4e-3, 1e-6, 1, false, "peak learning rate"},
    Setting{"l2", 1e-5, 0, 1, false, "weight of the L2 penalty"},
    Setting{"catch_up", 3, 0, 100, false, "closing passes over the newest sessions"},
    Setting{"second_stage", 1, 0, 1, true, "whether a second stage ranks the candidates"},
    Setting{"ranker_epochs", 5, 0, 100, false, "passes over the second stage's examples"},
    Setting{"ranker_examples", 40000, 1, 1e6, true, "most examples for the second stage"},
    Setting{"ranker_graph", 1, 0, 1, true, "whether the second stage reads the item graph"},
};

}  // namespace

Architecture SpareArchitecture() {
  return {"spare", false, kSettings, MakeSpareLearner, LoadSpare};
}

}  // namespace spare
