#include "models/spare/spare.h"

#include <array>

#include "models/training/first_stage_options.h"

namespace spare {
namespace {

constexpr std::array kSettings = {
    Setting{"attention", 32, 1, 1024, true, "width of the encoder's attention"},
    Setting{"w_z", 12, 1, 30, false, "length of a session's vector; higher is more decisive"},
    Choice("positions", "from_last from_first", "the end of a session that positions count from"),
    Setting{"attributes", 1, 0, 1, true, "whether the model reads items' attributes"},
    Setting{"second_stage", 1, 0, 1, true, "whether a second stage ranks the candidates"},
    Setting{"ranker_epochs", 8, 0, 100, false, "passes over the second stage's examples"},
    Setting{"ranker_examples", 40000, 1, 1e6, true, "most examples for the second stage"},
    Setting{"ranker_graph", 1, 0, 1, true, "whether the second stage reads the item graph"},
};

std::vector<Setting> SettingsWith(const std::vector<std::string>& assignments) {
  return Preset({kSettings, kGraphSettings, kContrastiveSettings, kTrainingSettings}, assignments);
}

}  // namespace

Architecture SpareArchitecture() {
  return {"spare", false, SettingsWith({}), MakeSpareLearner, MakeSpareModel};
}

Architecture SparePaperArchitecture() {
  const std::vector<std::string> preset =
      AsInThePapers({"graph=paper", "contrastive=supervised", "attention=100", "attributes=0",
                     "second_stage=0", "epochs=4"});
  return {"spare-paper", false, SettingsWith(preset), MakeSpareLearner, MakeSpareModel};
}

}  // namespace spare
