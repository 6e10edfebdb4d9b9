#include <iostream>

#include "cli/commands/command.h"
#include "cli/flags/request_flags.h"
#include "cli/flags/shared_flags.h"
#include "cli/flags/system_flags.h"
#include "cli/output/output.h"
#include "core/status.h"
#include "core/text.h"
#include "nlohmann/json.hpp"

namespace spare {
namespace {

class Recommend : public Command {
 public:
  std::vector<Flag> Flags() override {
    return system_.With(request_.With({
        {"ITEM", &items_, "The session's item ids, oldest first"},
        {"--explain", &explain_, "Say why each item was chosen"},
        {"--attribute", &attributes_, "Show this attribute, not the name; may be repeated"},
        JsonFlag(json_),
    }));
  }

  absl::Status Run() override {
    SPARE_ASSIGN_OR_RETURN(v1::RecommendRequest request, request_.Request());
    for (const std::string& item : items_) {
      if (!IsUtf8(item)) return BadInput("the id ", Quoted(item), " is not UTF-8");
      request.mutable_session()->add_events()->set_item_id(item);
    }
    request.set_explain(explain_);
    SPARE_ASSIGN_OR_RETURN(const SystemUnderTest system, system_.Open(/*one_version=*/false));
    if (const std::string name = system.NameAttribute(); attributes_.empty() && !name.empty()) {
      attributes_.push_back(name);
    }
    request.mutable_return_attributes()->Assign(attributes_.begin(), attributes_.end());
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
