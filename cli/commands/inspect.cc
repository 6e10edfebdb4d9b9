#include <iostream>

#include "cli/commands/command.h"
#include "cli/flags/log_flags.h"
#include "cli/flags/shared_flags.h"
#include "cli/output/log_summary.h"
#include "core/status.h"
#include "data/logs/sessions_file.h"
#include "nlohmann/json.hpp"

namespace spare {
namespace {

class Inspect : public Command {
 public:
  std::vector<Flag> Flags() override {
    return log_.ForTrainingWith(
        {{"--sessions", &sessions_, "Print the sessions alone, in the .sessions format"},
         ThreadsFlag(threads_),
         JsonFlag(json_)});
  }

  absl::Status Run() override {
    if (sessions_ && json_) return BadInput("--sessions cannot be used with --json");
    SPARE_ASSIGN_OR_RETURN(const EventLog log, log_.Read(threads_));
    if (json_) {
      PrintJson(SummaryJson(log));
    } else {
      (sessions_ ? std::cerr : std::cout) << SummaryText(log);
    }
    if (sessions_) WriteSessions(log, std::cout);
    return absl::OkStatus();
  }

 private:
  LogFlags log_;
  bool sessions_ = false;
  int threads_ = 1;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeInspect() { return std::make_unique<Inspect>(); }

}  // namespace spare
