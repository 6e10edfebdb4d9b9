#include <iostream>

#include "cli/commands/command.h"
#include "cli/flags/log_flags.h"
#include "cli/flags/shared_flags.h"
#include "cli/output/log_summary.h"
#include "cli/output/outcome_summary.h"
#include "core/status.h"
#include "core/text.h"
#include "nlohmann/json.hpp"
#include "report/rendering.h"
#include "storage/versions/files.h"

namespace spare {
namespace {

class Report : public Command {
 public:
  std::vector<Flag> Flags() override {
    return log_.ForJoiningWith({
        {.names = "--shown-log",
         .value = &shown_,
         .help = "What `serve --shown-log` wrote: a file, a folder or s3://BUCKET/PREFIX; may be "
                 "repeated",
         .required = true},
        {"--key", &key_, "What the routing keys are: session or user. By default, either"},
        {"--report", &page_, "Also write the results to this HTML file"},
        ThreadsFlag(threads_),
        JsonFlag(json_),
    });
  }

  absl::Status Run() override {
    if (!key_.empty() && key_ != "session" && key_ != "user")
      return BadInput("--key must be session or user, not ", Quoted(key_));
    const uint8_t kinds = (key_ == "user" ? 0 : VisitorEvents::kSession) |
                          (key_ == "session" ? 0 : VisitorEvents::kUser);
    EventLog log;
    SPARE_ASSIGN_OR_RETURN(const VisitorEvents events, log_.ReadVisitors(threads_, log));
    std::cerr << SummaryText(log) << "\n";
    SPARE_ASSIGN_OR_RETURN(const Outcomes outcomes, JoinImpressions(shown_, events, log, kinds));
    json_ ? PrintJson(ToJson(outcomes)) : PrintOutcomes(outcomes);
    if (page_.empty()) return absl::OkStatus();
    SPARE_ASSIGN_OR_RETURN(const std::string page, RenderPage(outcomes));
    SPARE_RETURN_IF_ERROR(WriteFileDurably(page_, page));
    std::cerr << "Wrote " << Printable(page_) << ".\n";
    return absl::OkStatus();
  }

 private:
  LogFlags log_;
  std::vector<std::string> shown_;
  std::string key_;
  std::string page_;
  int threads_ = 1;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeReport() { return std::make_unique<Report>(); }

}  // namespace spare
