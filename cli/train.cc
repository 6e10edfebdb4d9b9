#include <iostream>

#include "absl/strings/str_format.h"
#include "cli/command.h"
#include "cli/log_flags.h"
#include "cli/log_summary.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/shared_flags.h"
#include "core/status.h"
#include "eval/presentation.h"
#include "models/registry.h"
#include "nlohmann/json.hpp"
#include "trainer/job.h"

namespace spare {
namespace {

class Train : public Command {
 public:
  std::vector<Flag> Flags() override {
    std::string models;
    for (const Architecture& known : Architectures()) absl::StrAppend(&models, " ", known.name);
    return log_.ForTrainingWith({
        StoreFlag(store_),
        {"--model", &model_, "One of:" + models},
        {"--set", &assignments_, "KEY=VALUE changes one of the model's settings"},
        {.names = "--seed", .value = &seed_, .help = "Seeds all randomness", .max = INT32_MAX},
        {"--check-sessions", &job_.check_sessions,
         "Most sessions to hold back for the check; 0 skips it"},
        ThreadsFlag(threads_),
        DeviceFlag(device_),
        JsonFlag(json_),
    });
  }

  absl::Status Run() override {
    SPARE_ASSIGN_OR_RETURN(const Architecture* architecture, FindArchitecture(model_));
    LearnerOptions options = {.seed = static_cast<uint32_t>(seed_), .threads = threads_};
    SPARE_ASSIGN_OR_RETURN(options.settings, Settings::Parse(architecture->settings, assignments_));
    SPARE_ASSIGN_OR_RETURN(options.device, ChooseDevice(device_));
    SPARE_ASSIGN_OR_RETURN(const EventLog log, log_.Read());
    std::cerr << SummaryText(log) << "\n";

    SPARE_ASSIGN_OR_RETURN(
        const Trained trained,
        TrainAndPublish(log, *architecture, options, Store(store_), *MakeConsoleProgress(), job_));
    Print(trained);
    return absl::OkStatus();
  }

 private:
  void Print(const Trained& trained) const {
    const store::v1::Training& training = trained.training;
    if (json_) {
      Json json = {{"version", trained.version},      {"model", training.model()},
                   {"sessions", training.sessions()}, {"events", training.events()},
                   {"items", training.items()},       {"seconds", training.seconds()},
                   {"held_out", Json::array()}};
      for (const Evaluation& evaluation : trained.check)
        json["held_out"].push_back(ToJson(evaluation));
      PrintJson(json);
      return;
    }
    std::cout << absl::StreamFormat("Published version %s: %s, %d items, %.1f s on the %s.\n\n",
                                    trained.version, training.model(), training.items(),
                                    training.seconds(), training.device() == "cpu" ? "CPU" : "GPU");
    if (trained.check.empty()) {
      std::cout << "No sessions were held back for a check.\n";
      return;
    }
    std::cout << absl::StreamFormat(
        "On the newest %d sessions, before it learned from them (%%, with 95%% intervals):\n\n%s",
        trained.checked_sessions, ComparisonTable(trained.check, 20));
  }

  LogFlags log_;
  std::string store_;
  std::string model_{Architectures().front().name};
  std::vector<std::string> assignments_;
  JobOptions job_;
  int seed_ = 1;
  int threads_ = 1;
  std::string device_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeTrain() { return std::make_unique<Train>(); }

}  // namespace spare
