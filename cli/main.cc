#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <iostream>

#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "cli/command_line.h"
#include "cli/commands/command.h"
#include "cli/completions.h"
#include "core/status.h"
#include "storage/objects/objects.h"

namespace spare {
namespace {

std::span<const Verb> Verbs();

constexpr std::array kVerbs = {
    Verb{"", "demo", "Train on a generated shop, serve it, and show what it recommends", MakeDemo},
    Verb{"", "inspect", "Say what is understood of click logs", MakeInspect},
    Verb{"", "train", "Train a model on click logs, validate it, and publish it", MakeTrain},
    Verb{"", "serve", "Serve the current version over gRPC and HTTP", MakeServe},
    Verb{"", "recommend", "Recommend for one session", MakeRecommend},
    Verb{"", "eval", "Measure accuracy on a log", MakeEval},
    Verb{"", "items", "Send an item file to a server as live updates", MakeItems},
    Verb{"", "placements", "Look after a store's placements, experiments and blocked items"},
    Verb{"placements", "set", "Check a placements file, and put it in force", MakePlacementsSet},
    Verb{"placements", "show", "Print the placements file in force", MakePlacementsShow},
    Verb{"", "report", "Say what each placement and experiment earned", MakeReport},
    Verb{"", "load", "Replay sessions to a server at a fixed rate, and measure it", MakeLoad},
    Verb{"", "graph", "Show or export a version's item graph", MakeGraph},
    Verb{"", "completions", "Print the script that completes spare in bash or zsh",
         [] { return MakeCompletions(Verbs()); }},
    Verb{"", "models", "Look after a store's versions"},
    Verb{"models", "list", "List the versions", MakeModelsList},
    Verb{"models", "show", "Say how a version was trained, and how well it did", MakeModelsShow},
    Verb{"models", "verify", "Check versions against their manifests and self-tests",
         MakeModelsVerify},
    Verb{"models", "export", "Write a version's networks and vectors as files", MakeModelsExport},
    Verb{"models", "promote", "Make a version current", MakeModelsPromote},
    Verb{"models", "rollback", "Return to the version before, and hold new ones back",
         MakeModelsRollback},
    Verb{"models", "canary", "Give a version a share of the traffic", MakeModelsCanary},
    Verb{"models", "prune", "Delete old versions", MakeModelsPrune},
};

std::span<const Verb> Verbs() { return kVerbs; }

void SetUpProcess() {
  objects::SetDefaults();

  // gRPC logs the failures that it also returns, and we report those.
  absl::InitializeLog();
  const bool verbose = std::getenv("GRPC_VERBOSITY") != nullptr;
  absl::SetStderrThreshold(verbose ? absl::LogSeverity::kInfo : absl::LogSeverity::kFatal);

  // Each step and batch frees and allocates the same tensors. By default, glibc would hand their
  // pages back to the kernel every time.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);

  // Under systemd or containerd the soft limit is 1,024, which a server's connections can use up.
  if (rlimit files = {}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }

  // The first process of a container gets no signal that it has no handler for.
  if (getpid() == 1) {
    for (const int number : {SIGTERM, SIGINT})
      std::signal(number, [](int sent) { _exit(128 + sent); });
  }
}

int ExitCode(const absl::Status& status) {
  if (status.ok()) return 0;
  if (HasCause(status, Cause::kGateRefusal)) return 3;
  return absl::IsInvalidArgument(status) || absl::IsNotFound(status) ? 2 : 1;
}

}  // namespace
}  // namespace spare

int main(int argc, char** argv) {
  spare::SetUpProcess();
  absl::Status status = spare::RunCommandLine(spare::kVerbs, argc, argv);
  spare::objects::Disconnect();
  if (!std::cout.flush()) status.Update(absl::UnavailableError("cannot write the output"));
  if (!status.ok()) std::cerr << "spare: " << status.message() << "\n";
  return spare::ExitCode(status);
}
