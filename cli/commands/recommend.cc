#include <iostream>

#include "cli/commands/command.h"
#include "cli/flags/log_flags.h"
#include "cli/flags/request_flags.h"
#include "cli/flags/shared_flags.h"
#include "cli/flags/system_flags.h"
#include "cli/output/log_summary.h"
#include "cli/output/output.h"
#include "cli/output/progress.h"
#include "core/status.h"
#include "core/text.h"
#include "eval/batch_lists.h"
#include "nlohmann/json.hpp"

namespace spare {
namespace {

class Recommend : public Command {
 public:
  std::vector<Flag> Flags() override {
    std::vector<Flag> flags = log_.With(system_.With(request_.With({
        {"ITEM", &items_,
         "Ids, oldest first: views; the cart for bought_together; earlier purchases for buy_again"},
        {"--explain", &explain_, "Say why each item was chosen"},
        {"--attribute", &attributes_, "Show this attribute, not the name; may be repeated"},
        {"--out", &batch_.out, "For --batch: the .csv, .jsonl or .parquet file to write"},
        {"--per", &per_, "For --batch: user or session. By default, user for buy_again"},
        ThreadsFlag(batch_.threads),
        JsonFlag(json_),
    })));
    flags.front() = {"--batch", flags.front().value, "Make a list for each shopper in this log"};
    return flags;
  }

  absl::Status Run() override {
    SPARE_ASSIGN_OR_RETURN(v1::RecommendRequest request, request_.Request());
    if (log_.has_logs() == batch_.out.empty()) return BadInput("--batch and --out need each other");
    if (log_.has_logs() && !items_.empty())
      return BadInput("--batch takes one LOG, and no ITEM; repeat it for more");
    for (const std::string& item : items_) {
      if (!IsUtf8(item)) return BadInput("the id ", Quoted(item), " is not UTF-8");
      const bool is_history = request.strategy() == v1::STRATEGY_BUY_AGAIN;
      v1::Event& event =
          is_history ? *request.add_history() : *request.mutable_session()->add_events();
      event.set_item_id(item);
      if (is_history) event.set_type(v1::EVENT_TYPE_PURCHASE);
      if (request.strategy() == v1::STRATEGY_BOUGHT_TOGETHER)
        event.set_type(v1::EVENT_TYPE_ADD_TO_CART);
    }
    request.set_explain(explain_);
    SPARE_ASSIGN_OR_RETURN(const SystemUnderTest system,
                           system_.Open(/*one_version=*/log_.has_logs()));
    if (const std::string name = system.NameAttribute(); attributes_.empty() && !name.empty()) {
      attributes_.push_back(name);
    }
    request.mutable_return_attributes()->Assign(attributes_.begin(), attributes_.end());
    if (log_.has_logs()) return RunBatch(system, request);
    SPARE_ASSIGN_OR_RETURN(const v1::RecommendResponse reply, system.AskOne(request));

    if (json_) {
      PrintJson(ProtoJson(reply));
      return absl::OkStatus();
    }
    for (const std::string& id : reply.unknown_item_ids()) {
      std::cerr << "The model does not know " << Quoted(id) << ".\n";
    }
    PrintItems(reply, attributes_, std::identity());
    return absl::OkStatus();
  }

 private:
  absl::Status RunBatch(const SystemUnderTest& system, const v1::RecommendRequest& request) {
    if (!per_.empty() && per_ != "user" && per_ != "session")
      return BadInput("--per must be user or session, not ", Quoted(per_));
    SPARE_ASSIGN_OR_RETURN(const EventLog log, log_.ReadShoppers(batch_.threads));
    std::cerr << SummaryText(log) << "\n";
    const auto& columns = log.account.columns;
    const bool has_users = log.names.users.size() > log.names.users.count(0);
    const bool has_session_ids = columns.empty() || columns.front().first == "session";
    batch_.per_user = per_.empty() ? has_users && (!has_session_ids ||
                                                   request.strategy() == v1::STRATEGY_BUY_AGAIN)
                                   : per_ == "user";
    batch_.request = request;
    SPARE_ASSIGN_OR_RETURN(const size_t lists,
                           WriteLists(system, log, batch_, *MakeConsoleProgress()));
    const char* const per = batch_.per_user ? "user" : "session";
    if (json_) {
      PrintJson({{"lists", lists}, {"per", per}, {"model_version", system.info.version()}});
    } else {
      std::cout << "Wrote a list for each of " << lists << " " << per << "s to "
                << Printable(batch_.out) << ".\n";
    }
    return absl::OkStatus();
  }

  LogFlags log_;
  BatchOptions batch_;
  std::string per_;
  SystemFlags system_;
  std::vector<std::string> items_;
  RequestFlags request_;
  bool explain_ = false;
  std::vector<std::string> attributes_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeRecommend() { return std::make_unique<Recommend>(); }

}  // namespace spare
