// The `models` commands that change which versions are served and kept.

#include <iostream>

#include "absl/strings/str_format.h"
#include "cli/commands/command.h"
#include "cli/flags/shared_flags.h"
#include "cli/output/output.h"
#include "core/status.h"
#include "nlohmann/json.hpp"
#include "recommend/recommender.h"
#include "trainer/publish_snapshot.h"

namespace spare {
namespace {

class Rollout : public Command {
 protected:
  // A pointer may go only to a version that would load.
  absl::Status Verify(const std::string& version) const {
    return Recommender::Open(Store(store_), version, Device::kCpu).status();
  }

  absl::Status Change(absl::FunctionRef<absl::Status(Pointers&)> change,
                      bool repair = false) const {
    const Store store(store_);
    const auto keeping_stock = [&](Pointers& pointers) {
      const std::string before = pointers.current();
      SPARE_RETURN_IF_ERROR(change(pointers));
      // A rollback must work even on a full disk.
      if (const absl::Status status = AdoptSnapshot(store, std::array{before, pointers.current()});
          !status.ok())
        std::cerr << "Warning: " << status.message() << "\n";
      return absl::OkStatus();
    };
    SPARE_ASSIGN_OR_RETURN(const Pointers pointers, store.ChangePointers(keeping_stock, repair));
    if (json_) {
      PrintJson(ProtoJson(pointers));
      return absl::OkStatus();
    }
    std::cout << "Version " << pointers.current() << " is current.\n";
    if (!pointers.canary().empty())
      std::cout << absl::StreamFormat("Version %s takes %g%% of the traffic.\n", pointers.canary(),
                                      pointers.canary_percent());
    if (pointers.held())
      std::cout
          << "New versions will be stored but not made current, until `spare models promote`.\n";
    return absl::OkStatus();
  }

  std::string store_;
  std::string version_;
  bool json_ = false;
};

class Promote : public Rollout {
  std::vector<Flag> Flags() override {
    return {{.names = "VERSION",
             .value = &version_,
             .help = "The one to make current",
             .required = true},
            StoreFlag(store_),
            JsonFlag(json_)};
  }

  absl::Status Run() override {
    const auto promote = [&](Pointers& pointers) {
      MakeCurrent(version_, pointers);
      return Verify(version_);
    };
    return Change(promote, /*repair=*/true);
  }
};

class Rollback : public Rollout {
  std::vector<Flag> Flags() override { return {StoreFlag(store_), JsonFlag(json_)}; }

  absl::Status Run() override {
    return Change([&](Pointers& pointers) {
      SPARE_RETURN_IF_ERROR(RollBack(pointers));
      return Verify(pointers.current());
    });
  }
};

class Canary : public Rollout {
  std::vector<Flag> Flags() override {
    return {{"VERSION", &version_, "Not needed to end a canary"},
            {.names = "--percent",
             .value = &percent_,
             .help = "Its share of the traffic; 0 ends it",
             .required = true,
             .max = 100},
            StoreFlag(store_),
            JsonFlag(json_)};
  }

  absl::Status Run() override {
    if (version_.empty() && percent_ > 0) return BadInput("VERSION is required; see --help");
    return Change([&](Pointers& pointers) {
      if (percent_ > 0) SPARE_RETURN_IF_ERROR(Verify(version_));
      return SetCanary(version_, percent_, pointers);
    });
  }

  double percent_ = 0;
};

class Prune : public Rollout {
  std::vector<Flag> Flags() override {
    return {KeepFlag(keep_, 0), StoreFlag(store_), JsonFlag(json_)};
  }

  absl::Status Run() override {
    SPARE_ASSIGN_OR_RETURN(const std::vector<std::string> deleted, Store(store_).Prune(keep_));
    if (json_) {
      PrintJson({{"deleted", deleted}});
    } else {
      for (const std::string& version : deleted) std::cout << "Deleted " << version << ".\n";
      if (deleted.empty()) std::cout << "There is nothing to delete.\n";
    }
    return absl::OkStatus();
  }

  int keep_ = 0;
};

}  // namespace

std::unique_ptr<Command> MakeModelsPromote() { return std::make_unique<Promote>(); }
std::unique_ptr<Command> MakeModelsRollback() { return std::make_unique<Rollback>(); }
std::unique_ptr<Command> MakeModelsCanary() { return std::make_unique<Canary>(); }
std::unique_ptr<Command> MakeModelsPrune() { return std::make_unique<Prune>(); }

}  // namespace spare
