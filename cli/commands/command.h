#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/status/status.h"

namespace spare {

// A flag such as "--store", or positional arguments such as "LOG". What `value` points to holds
// the default, and receives what the user gives.
struct Flag {
  std::string names;
  std::variant<bool*, int*, double*, std::string*, std::vector<int>*, std::vector<std::string>*>
      value;
  std::string help;
  bool required = false;

  // For numbers.
  int min = 0;
  int max = 1 << 30;

  // If the command line has this other flag, the environment and the file do not set this one.
  std::string_view yields_to;
};

// The program exits 3 for an error whose message starts with this.
inline constexpr std::string_view kGateRefusal = "the quality gate refused";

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
std::unique_ptr<Command> MakeModelsList();
std::unique_ptr<Command> MakeModelsShow();
std::unique_ptr<Command> MakeModelsVerify();
std::unique_ptr<Command> MakeModelsExport();
std::unique_ptr<Command> MakeModelsPromote();
std::unique_ptr<Command> MakeModelsRollback();
std::unique_ptr<Command> MakeModelsCanary();
std::unique_ptr<Command> MakeModelsPrune();

}  // namespace spare
