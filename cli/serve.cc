#include <iostream>

#include "absl/strings/str_format.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/shared_flags.h"
#include "cli/stop_signal.h"
#include "core/status.h"
#include "nlohmann/json.hpp"
#include "server/server.h"

namespace spare {
namespace {

class Serve : public Command {
 public:
  std::vector<Flag> Flags() override {
    return {
        StoreFlag(store_),
        {"--listen", &options_.listen, "HOST:PORT for gRPC"},
        {"--metrics", &options_.metrics, "HOST:PORT for Prometheus"},
        ThreadsFlag(options_.threads),
        DeviceFlag(device_),
        {"--json", &json_, "When ready, print the addresses as one JSON object"},
    };
  }

  absl::Status Run() override {
    CatchStopSignals();
    SPARE_ASSIGN_OR_RETURN(const Device device, ChooseDevice(device_));
    const Store store(store_);
    SPARE_ASSIGN_OR_RETURN(const std::string version, store.Current());
    SPARE_ASSIGN_OR_RETURN(const std::shared_ptr recommender,
                           Recommender::Open(store, version, device));
    SPARE_ASSIGN_OR_RETURN(const auto server, Server::Start(options_, recommender));

    const v1::GetModelResponse& info = recommender->info();
    std::cerr << absl::StreamFormat(
        "Serving version %s (%s, %d items, %s) on %s, with metrics at http://%s/metrics\n", version,
        info.model(), info.items(), info.device(), server->address(), server->metrics_address());
    if (json_) {
      PrintJson({{"version", version},
                 {"listen", server->address()},
                 {"metrics", server->metrics_address()}});
    }
    WaitForStopSignal();
    std::cerr << "Stopping.\n";
    return absl::OkStatus();
  }

 private:
  std::string store_;
  ServerOptions options_;
  std::string device_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeServe() { return std::make_unique<Serve>(); }

}  // namespace spare
