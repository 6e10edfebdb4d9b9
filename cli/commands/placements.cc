#include <iostream>
#include <set>

#include "catalog/snapshot_store.h"
#include "cli/commands/command.h"
#include "cli/flags/shared_flags.h"
#include "cli/flags/system_flags.h"
#include "cli/output/output.h"
#include "core/status.h"
#include "core/text.h"
#include "data/formats/text_file.h"
#include "nlohmann/json.hpp"
#include "recommend/placement_store.h"

namespace spare {
namespace {

absl::StatusOr<Placements::Shared> ReadPlacementsFile(const std::string& path) {
  SPARE_ASSIGN_OR_RETURN(Input input, Input::Open(path));
  SPARE_ASSIGN_OR_RETURN(TextFile file, TextFile::Open(std::move(input), ""));
  for (bool has_more = true; has_more && file.text().size() <= Placements::kMaxBytes;) {
    SPARE_ASSIGN_OR_RETURN(has_more, file.ReadMore(1));
  }
  absl::StatusOr<Placements::Shared> parsed = Placements::Parse(std::string(file.text()));
  return parsed.ok() ? parsed : file.Error(parsed.status().message());
}

// An unknown id is no error, since a campaign is set up before its products arrive.
void WarnOfIds(const Placements& placements, const Inventory& inventory) {
  std::set<std::string> unknown;
  const auto check = [&](const std::string& id) {
    if (!inventory.Find(id)) unknown.insert(id);
  };
  std::ranges::for_each(placements.file().blocked_item_ids(), check);
  for (const Placement& placement : placements.all()) {
    for (const Arm& arm : placement.arms) {
      for (const v1::Pin& pin : arm.message.pins()) check(pin.item_id());
      std::ranges::for_each(arm.message.filter().exclude_item_ids(), check);
    }
  }
  if (unknown.empty()) return;
  std::cerr << "Warning: the store knows no item for " << unknown.size()
            << " of the pinned, excluded and blocked ids, such as " << Quoted(*unknown.begin())
            << ".\n";
}

void WarnOfVersions(const Placements& placements, const Pointers& pointers) {
  for (const Placement& placement : placements.all()) {
    for (const Arm& arm : placement.arms) {
      const std::string& version = arm.message.model_version();
      if (version.empty() || version == pointers.current() || version == pointers.canary())
        continue;
      std::cerr << "Warning: " << Quoted(placement.name) << " names the version " << Quoted(version)
                << ", which is neither current nor the canary, and so is ignored.\n";
    }
  }
}

void WarnOfChangedArms(const Placements& placements, const Placements& before) {
  const auto is_same = [](const Arm& a, const Arm& b) {
    return a.name == b.name && a.share == b.share;
  };
  for (const Placement& placement : placements.all()) {
    const Placement* old = before.Find(placement.name);
    if (old == nullptr || old->experiment != placement.experiment ||
        std::ranges::equal(old->arms, placement.arms, is_same))
      continue;
    std::cerr << "Warning: the arms of " << Quoted(placement.experiment)
              << " have changed, which moves visitors between them. A new name would start a new "
                 "experiment.\n";
  }
}

class Set : public Command {
 public:
  std::vector<Flag> Flags() override {
    return WithStateFlags(state_,
                          {{.names = "FILE",
                            .value = &path_,
                            .help = "The placements, as JSON, or -",
                            .required = true},
                           StoreFlag(store_),
                           {"--check", &check_only_, "Only check the file, and store nothing"},
                           JsonFlag(json_)});
  }

  absl::Status Run() override {
    SPARE_ASSIGN_OR_RETURN(const Placements::Shared placements, ReadPlacementsFile(path_));
    const Store store(store_);
    SPARE_RETURN_IF_ERROR(CheckAgainstItems(store, *placements));
    if (const auto before = ReadCurrentPlacements(store.ForPlacements()).value_or(nullptr))
      WarnOfChangedArms(*placements, *before);
    std::string name;
    if (!check_only_) {
      SPARE_ASSIGN_OR_RETURN(name, WritePlacements(store.ForPlacements(), *placements));
    }
    const size_t count = placements->all().size();
    const size_t blocked = placements->blocked()->size();
    if (json_) {
      PrintJson({{"name", name}, {"placements", count}, {"blocked_items", blocked}});
    } else {
      std::cout << (check_only_ ? "The file is good" : "Stored the placements as " + name)
                << ". Placements: " << count << ". Blocked items: " << blocked << ".\n";
    }
    return absl::OkStatus();
  }

 private:
  absl::Status CheckAgainstItems(const Store& store, const Placements& placements) const {
    const auto check = [&](const Inventory& inventory) {
      SPARE_RETURN_IF_ERROR(WithContext(placements.CheckAgainst(inventory), Printable(path_)));
      WarnOfIds(placements, inventory);
      return absl::OkStatus();
    };
    SPARE_ASSIGN_OR_RETURN(const Pointers pointers, store.PeekAtPointers());
    WarnOfVersions(placements, pointers);
    if (pointers.current().empty()) {
      SPARE_ASSIGN_OR_RETURN(auto snapshot, ReadCurrentSnapshot(store.Snapshots()));
      return check(Inventory(Catalog(), {}, nullptr, std::move(snapshot)));
    }
    SPARE_ASSIGN_OR_RETURN(const auto served, OpenAsServed(store, pointers.current(), state_,
                                                           Device::kCpu, /*exact=*/true));
    return check(served->inventory());
  }

  std::string path_;
  std::string store_;
  StateOptions state_;
  bool check_only_ = false;
  bool json_ = false;
};

// What it prints can be edited and set again.
class Show : public Command {
 public:
  std::vector<Flag> Flags() override { return {StoreFlag(store_), JsonFlag(json_)}; }

  absl::Status Run() override {
    const Store store(store_);
    SPARE_RETURN_IF_ERROR(store.PeekAtPointers().status());
    SPARE_ASSIGN_OR_RETURN(const Placements::Shared placements,
                           ReadCurrentPlacements(store.ForPlacements()));
    Json file = {{"blocked_item_ids", Json::array()}, {"placements", Json::array()}};
    if (placements != nullptr) file = Json::parse(placements->json());
    json_ ? PrintJson(file) : void(std::cout << file.dump(2) << "\n");
    return absl::OkStatus();
  }

 private:
  std::string store_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakePlacementsSet() { return std::make_unique<Set>(); }
std::unique_ptr<Command> MakePlacementsShow() { return std::make_unique<Show>(); }

}  // namespace spare
