#include <iostream>

#include "cli/command.h"
#include "cli/output.h"
#include "cli/shared_flags.h"
#include "cli/subject_flags.h"
#include "core/status.h"
#include "core/text.h"
#include "nlohmann/json.hpp"
#include "recommend/limits.h"

namespace spare {
namespace {

class Recommend : public Command {
 public:
  std::vector<Flag> Flags() override {
    return subject_.With({
        {"ITEM", &items_, "The session's item ids, oldest first"},
        {.names = "-k,--k", .value = &k_, .help = "How many items to recommend", .max = kMaxK},
        {"--include-session-items", &include_session_items_, "Allow the session's own items"},
        {"--explain", &explain_, "Say why each item was chosen"},
        {"--attribute", &attributes_, "Show this attribute, not the name; may be repeated"},
        JsonFlag(json_),
    });
  }

  absl::Status Run() override {
    v1::RecommendRequest request;
    for (const std::string& item : items_) {
      if (!IsUtf8(item)) return BadInput("the id ", Quoted(item), " is not UTF-8");
      request.mutable_session()->add_events()->set_item_id(item);
    }
    request.set_k(k_);
    request.set_include_session_items(include_session_items_);
    request.set_explain(explain_);
    SPARE_ASSIGN_OR_RETURN(const Subject subject, subject_.Open());
    if (const std::string name = subject.NameAttribute(); attributes_.empty() && !name.empty()) {
      attributes_.push_back(name);
    }
    request.mutable_return_attributes()->Assign(attributes_.begin(), attributes_.end());
    SPARE_ASSIGN_OR_RETURN(const v1::RecommendResponse reply, subject.AskOne(request));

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
  SubjectFlags subject_;
  std::vector<std::string> items_;
  int k_ = kDefaultK;
  bool include_session_items_ = false;
  bool explain_ = false;
  std::vector<std::string> attributes_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeRecommend() { return std::make_unique<Recommend>(); }

}  // namespace spare
