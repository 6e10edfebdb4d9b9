#include "models/srgnn/srgnn.h"

#include <ATen/ops/full.h>

#include <array>
#include <cmath>

#include "models/nn/one_stage_model.h"
#include "models/training/first_stage_trainer.h"
#include "models/training/layers/convolution.h"

namespace spare {
namespace {

constexpr char kSource[] =
#include "models/srgnn/srgnn.torchscript.inc"
    ;

// The ranges of t and p keep exp(p / t) within a float.
constexpr std::array kSettings = {
    Choice("side", "none last mean", "the items whose side information joins the session's vector"),
    Setting{"adaptive", 0, 0, 1, true, "whether a sum under adaptive weights joins it"},
    Setting{"t", 4, 1, 1000, false, "the higher, the less those weights favour newer items"},
    Setting{"last_in_sum", 1, 0, 1, true, "whether the last item is in that sum"},
    Setting{"p", 50, 1, 80, true, "newest events that are read of a session"},
};

Script NewEncoder(const Settings& settings, Random& random, at::Device device) {
  const auto d = static_cast<int64_t>(settings.Count("dimensions"));
  const bool adaptive = settings.Count("adaptive") != 0;
  const int64_t parts = 2 + (settings.Is("side", "none") ? 0 : 1) + (adaptive ? 1 : 0);
  const auto weights = [&](at::IntArrayRef shape) {
    return random.Uniform(shape, 1 / std::sqrt(d));
  };
  const Script::Attributes attributes = {
      .parameters = {{"w_in", weights({d, d})},
                     {"b_in", weights({d})},
                     {"w_out", weights({d, d})},
                     {"b_out", weights({d})},
                     {"b_messages", weights({2 * d})},
                     {"w_ih", weights({3 * d, 2 * d})},
                     {"b_ih", weights({3 * d})},
                     {"w_hh", weights({3 * d, d})},
                     {"b_hh", weights({3 * d})},
                     {"w1", weights({d, d})},
                     {"w2", weights({d, d})},
                     {"c", weights({d})},
                     {"q", weights({d, 1})},
                     {"w3", weights({parts * d, d})},
                     {"b3", weights({d})}},
      .constants = {{"t", at::full({}, settings.Number("t"))}},
      .switches = {{"last_side", settings.Is("side", "last")},
                   {"mean_side", settings.Is("side", "mean")},
                   {"adaptive", adaptive},
                   {"last_in_sum", settings.Count("last_in_sum") != 0}},
  };
  return {"Encoder", kSource, attributes, device};
}

Architecture Variant(std::string_view name, std::vector<std::string> assignments) {
  assignments.insert(assignments.end(), {"graph=none", "dropout=0", "epochs=4"});
  return {name, false,
          Preset({kSettings, kGraphSettings, kTrainingSettings}, AsInThePapers(assignments)),
          [](const LearnerOptions& options) { return MakeOneStageLearner(SrgnnOptions(options)); },
          [](const Artifacts& artifacts, Device device) {
            return MakeOneStageModel(artifacts, device, MakeScriptEncoder);
          }};
}

}  // namespace

FirstStageOptions SrgnnOptions(const LearnerOptions& learner) {
  FirstStageOptions options(learner);
  options.new_encoder = std::bind_front(NewEncoder, learner.settings);
  options.events = learner.settings.Count("p");
  if (!learner.settings.Is("side", "none"))
    options.attributes = FirstStageOptions::Attributes::kAsSideVectors;
  return options;
}

Architecture SrgnnArchitecture() { return Variant("srgnn", {}); }
Architecture SrgnnLastSideArchitecture() { return Variant("srgnn-si", {"side=last"}); }
Architecture SrgnnMeanSideArchitecture() { return Variant("srgnn-msi", {"side=mean"}); }
Architecture SrgnnAdaptiveArchitecture() { return Variant("srgnn-aw", {"adaptive=1", "p=10"}); }

}  // namespace spare
