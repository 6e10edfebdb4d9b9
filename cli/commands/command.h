#pragma once

#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "cli/flags/flag.h"

namespace spare {

// One verb of the program.
class Command {
 public:
  virtual ~Command() = default;

  // Points into the command, which reads the values in Run.
  virtual std::vector<Flag> Flags() = 0;

  virtual absl::Status Run() = 0;
};

std::unique_ptr<Command> MakeDemo();
std::unique_ptr<Command> MakeInspect();
std::unique_ptr<Command> MakeTrain();
std::unique_ptr<Command> MakeServe();
std::unique_ptr<Command> MakeRecommend();
std::unique_ptr<Command> MakeEval();
std::unique_ptr<Command> MakeItems();
std::unique_ptr<Command> MakeLoad();
std::unique_ptr<Command> MakeGraph();
std::unique_ptr<Command> MakeReport();
std::unique_ptr<Command> MakePlacementsSet();
std::unique_ptr<Command> MakePlacementsShow();
std::unique_ptr<Command> MakeModelsList();
std::unique_ptr<Command> MakeModelsShow();
std::unique_ptr<Command> MakeModelsVerify();
std::unique_ptr<Command> MakeModelsExport();
std::unique_ptr<Command> MakeModelsPromote();
std::unique_ptr<Command> MakeModelsRollback();
std::unique_ptr<Command> MakeModelsCanary();
std::unique_ptr<Command> MakeModelsPrune();

}  // namespace spare
