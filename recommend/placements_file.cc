// Reading and checking a placements file.

#include <algorithm>
#include <cmath>

#include "core/proto_json.h"
#include "core/status.h"
#include "core/text.h"
#include "core/timestamps.h"
#include "nlohmann/json.hpp"
#include "recommend/limits.h"
#include "recommend/placements.h"
#include "recommend/rules.h"

namespace spare {
namespace {

using Json = nlohmann::json;

constexpr int kMaxBlocked = 100'000;
constexpr int kMaxPlacements = 1000;
constexpr int kMaxArms = 20;
constexpr size_t kMaxNameBytes = 100;

// Calls `check` for each element of a list. Its message must start with a field of the element.
template <typename List, typename Check>
absl::Status InEach(const List& list, std::string_view field, const Check& check) {
  for (int i = 0; i < list.size(); ++i) {
    if (const absl::Status status = check(list[i]); !status.ok())
      return BadInput(field, "[", i, "].", status.message());
  }
  return absl::OkStatus();
}

absl::Status CheckName(const std::string& name, std::string_view field, Inventory::Ids& taken) {
  if (name.empty() || name.size() > kMaxNameBytes || Printable(name) != name)
    return BadInput(field, " needs from 1 to ", kMaxNameBytes, " bytes, on one line");
  return taken.insert(name).second ? absl::OkStatus()
                                   : BadInput(field, " is ", Quoted(name), ", which is taken");
}

absl::Status CheckPin(const v1::Pin& pin) {
  if (pin.item_id().empty() || pin.item_id().size() > kMaxIdBytes)
    return BadInput("item_id needs from 1 to ", kMaxIdBytes, " bytes");
  if (pin.position() < 1 || pin.position() > kMaxK)
    return BadInput("position is ", pin.position(), "; it must be from 1 to ", kMaxK);
  if (pin.has_from() && pin.has_until() && ToTime(pin.until()) <= ToTime(pin.from()))
    return BadInput("until is not after from");
  return absl::OkStatus();
}

// The fields that a placement and an arm both have.
absl::Status CheckFields(const v1::Placement& fields, Inventory::Ids& names) {
  SPARE_RETURN_IF_ERROR(CheckName(fields.name(), "name", names));
  SPARE_RETURN_IF_ERROR(CheckLimits(fields));
  return InEach(fields.pins(), "pins", CheckPin);
}

double TotalShare(const v1::Experiment& experiment) {
  double total = 0;
  for (const v1::Placement& arm : experiment.arms()) total += arm.share();
  return total;
}

absl::Status CheckExperiment(const v1::Experiment& experiment, Inventory::Ids& experiments) {
  SPARE_RETURN_IF_ERROR(CheckName(experiment.name(), "experiment.name", experiments));
  if (experiment.arms().size() < 2 || experiment.arms().size() > kMaxArms)
    return BadInput("experiment.arms needs from 2 to ", kMaxArms, " arms");
  Inventory::Ids names;
  SPARE_RETURN_IF_ERROR(InEach(experiment.arms(), "experiment.arms", [&](const v1::Placement& arm) {
    if (arm.has_experiment()) return BadInput("experiment cannot be inside an arm");
    if (!arm.has_share() || !(arm.share() >= 0 && arm.share() <= 100))
      return BadInput("share must be a percentage from 0 to 100");
    return CheckFields(arm, names);
  }));
  constexpr double kRounding = 0.11;  // Three thirds may be written as 33.3 each.
  if (std::abs(TotalShare(experiment) - 100) <= kRounding) return absl::OkStatus();
  return BadInput("experiment.arms has shares that add up to ", TotalShare(experiment),
                  ", and not to 100");
}

absl::Status CheckFile(const v1::PlacementsFile& file) {
  const auto& blocked = file.blocked_item_ids();
  if (blocked.size() > kMaxBlocked)
    return BadInput("blocked_item_ids has ", blocked.size(), " ids; the limit is ", kMaxBlocked);
  for (int i = 0; i < blocked.size(); ++i) {
    if (blocked[i].empty() || blocked[i].size() > kMaxIdBytes)
      return BadInput("blocked_item_ids[", i, "] needs from 1 to ", kMaxIdBytes, " bytes");
  }
  if (file.placements().size() > kMaxPlacements) {
    return BadInput("placements has ", file.placements().size(), " entries; the limit is ",
                    kMaxPlacements);
  }
  Inventory::Ids names;
  Inventory::Ids experiments;
  return InEach(file.placements(), "placements", [&](const v1::Placement& placement) {
    SPARE_RETURN_IF_ERROR(CheckFields(placement, names));
    if (placement.has_share()) return BadInput("share belongs in an experiment's arm");
    return placement.has_experiment() ? CheckExperiment(placement.experiment(), experiments)
                                      : absl::OkStatus();
  });
}

// Proto JSON allows more than JSON does, and keeps both of two lists that have the same key.
absl::StatusOr<Json> ParseStrictly(const std::string& text) {
  std::vector<Inventory::Ids> keys;  // Of each open object.
  std::string repeated;
  const auto watch = [&](int /*depth*/, Json::parse_event_t event, const Json& parsed) {
    if (event == Json::parse_event_t::object_start) keys.emplace_back();
    if (event == Json::parse_event_t::object_end) keys.pop_back();
    if (event == Json::parse_event_t::key && !keys.back().insert(parsed.get<std::string>()).second)
      repeated = parsed;
    return true;
  };
  absl::StatusOr<Json> json = Catching("invalid JSON", [&] {
    return absl::StatusOr<Json>(std::in_place, Json::parse(text, watch));
  });
  if (!json.ok()) return BadInput(Printable(json.status().message().substr(0, 300)));
  if (!repeated.empty()) return BadInput("an object has the field ", Quoted(repeated), " twice");
  return json;
}

// Proto JSON also takes one object for a list of them, and lists within lists.
absl::Status CheckList(const Json& object, const char* field) {
  const Json list = object.value(field, Json());
  return list.is_null() || (list.is_array() && std::ranges::all_of(list, &Json::is_object))
             ? absl::OkStatus()
             : BadInput(field, " must be a list of objects, as in [{ }]");
}

absl::Status CheckLists(const Json& file) {
  SPARE_RETURN_IF_ERROR(CheckList(file, "placements"));
  return InEach(file.value("placements", Json()), "placements", [](const Json& placement) {
    const Json experiment = placement.value("experiment", Json());
    const absl::Status status =
        experiment.is_object() ? CheckList(experiment, "arms") : absl::OkStatus();
    return status.ok() ? status : BadInput("experiment.", status.message());
  });
}

// A message cannot tell `"boosts": []` from no mention of boosts, so `written` is the arm's JSON.
void Override(const v1::Placement& own, const Json& written, Arm& arm) {
  const google::protobuf::Descriptor& type = *v1::Placement::descriptor();
  for (int i = 0; i < type.field_count(); ++i) {
    const google::protobuf::FieldDescriptor& field = *type.field(i);
    if (!written.contains(field.name()) && !written.contains(field.json_name())) continue;
    arm.own.push_back(field.number());
    v1::Placement::GetReflection()->ClearField(&arm.message, &field);
  }
  arm.message.MergeFrom(own);
}

void Build(const v1::Placement& message, const Json& written, Placement& placement) {
  const v1::Experiment& experiment = message.experiment();
  placement.name = message.name();
  placement.experiment = experiment.name();
  Arm plain = {.placement = &placement, .message = message};
  plain.message.clear_experiment();
  placement.arms.assign(std::max(experiment.arms().size(), 1), plain);
  for (int i = 0; i < experiment.arms().size(); ++i) {
    Arm& arm = placement.arms[i];
    arm.name = experiment.arms(i).name();
    arm.share = experiment.arms(i).share() * 100 / TotalShare(experiment);
    Override(experiment.arms(i), written.at("experiment").at("arms").at(i), arm);
  }
  for (Arm& arm : placement.arms) arm.request = Decode(arm.message);
}

}  // namespace

absl::StatusOr<Placements::Shared> Placements::Parse(std::string json, std::string name) {
  if (json.size() > kMaxBytes)
    return BadInput("the file is over the limit of ", kMaxBytes >> 20, " MiB");
  std::shared_ptr<Placements> parsed(new Placements);
  parsed->name_ = std::move(name);
  parsed->json_ = std::move(json);
  v1::PlacementsFile& file = parsed->file_;
  SPARE_RETURN_IF_ERROR(ParseJson(parsed->json_, "the file", file));
  SPARE_ASSIGN_OR_RETURN(const Json written, ParseStrictly(parsed->json_));
  SPARE_RETURN_IF_ERROR(CheckLists(written));
  SPARE_RETURN_IF_ERROR(CheckFile(file));

  parsed->blocked_ = std::make_shared<Inventory::Ids>(file.blocked_item_ids().begin(),
                                                      file.blocked_item_ids().end());
  parsed->placements_.resize(file.placements().size());
  for (int i = 0; Placement& placement : parsed->placements_) {
    Build(file.placements(i), written.at("placements").at(i), placement);
    parsed->by_name_[placement.name] = &placement;
    ++i;
  }
  return parsed;
}

absl::Status Placements::CheckAgainst(const Inventory& inventory) const {
  RuleCache cache;
  const auto check = [&](const v1::Placement& fields) {
    const Request request = Decode(fields);
    for (const std::string_view name : request.return_attributes)
      SPARE_RETURN_IF_ERROR(inventory.NeedColumn("return_attributes", name).status());
    return Rules::Of(request, inventory, cache, NeverStop).status();
  };
  return InEach(file_.placements(), "placements", [&](const v1::Placement& placement) {
    SPARE_RETURN_IF_ERROR(check(placement));
    return InEach(placement.experiment().arms(), "experiment.arms", check);
  });
}

}  // namespace spare
