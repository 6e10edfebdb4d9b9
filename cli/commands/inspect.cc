#include <iostream>

#include "cli/commands/command.h"
#include "cli/flags/log_flags.h"
#include "cli/flags/shared_flags.h"
#include "cli/output/feed_summary.h"
#include "cli/output/log_summary.h"
#include "core/status.h"
#include "data/feeds/log_items.h"
#include "data/logs/sessions_file.h"
#include "nlohmann/json.hpp"

namespace spare {
namespace {

class Inspect : public Command {
 public:
  std::vector<Flag> Flags() override {
    std::vector<Flag> flags = log_.ForTrainingWith(
        {{"--sessions", &sessions_, "Print the sessions alone, in the .sessions format"},
         ThreadsFlag(threads_),
         JsonFlag(json_)});
    flags.front().required = false;  // --items may come alone.
    return flags;
  }

  absl::Status Run() override {
    if (sessions_ && json_) return BadInput("--sessions cannot be used with --json");
    if (!log_.has_logs() && (sessions_ || !log_.has_items()))
      return BadInput("LOG is required; see --help");
    EventLog log;
    if (log_.has_logs()) {
      SPARE_ASSIGN_OR_RETURN(log, log_.Read(threads_));
    }
    Json items;
    std::string text;
    if (log_.has_items()) {
      SPARE_ASSIGN_OR_RETURN(ItemFeed feed,
                             log_.ReadItems(log_.has_logs() ? &log : nullptr, nullptr));
      items = SummaryJson(feed.snapshot, feed.account);
      text = SummaryText(feed.snapshot, feed.account);
      UseSnapshot(std::make_shared<CatalogSnapshot>(std::move(feed.snapshot)), log);
    }
    log_.NoteUnavailable(log);
    if (json_) {
      Json json = log_.has_logs() ? SummaryJson(log) : items;
      if (log_.has_logs() && log_.has_items()) json["item_file"] = items;
      PrintJson(json);
    } else {
      (sessions_ ? std::cerr : std::cout) << (log_.has_logs() ? SummaryText(log) : "") << text;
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
