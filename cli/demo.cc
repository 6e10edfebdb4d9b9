#include <cstdlib>
#include <filesystem>
#include <iostream>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_format.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/shared_flags.h"
#include "cli/stop_signal.h"
#include "client/client.h"
#include "core/status.h"
#include "data/generated_shop.h"
#include "eval/presentation.h"
#include "models/registry.h"
#include "server/server.h"
#include "trainer/job.h"

namespace spare {
namespace {

class Demo : public Command {
 public:
  std::vector<Flag> Flags() override {
    return {{"--once", &once_, "Stop after the examples, and use free ports meanwhile"},
            {"--listen", &options_.listen, "HOST:PORT for gRPC"},
            {"--metrics", &options_.metrics, "HOST:PORT for Prometheus"},
            ThreadsFlag(options_.threads),
            DeviceFlag(device_)};
  }

  absl::Status Run() override {
    SPARE_ASSIGN_OR_RETURN(const Device device, ChooseDevice(device_));
    shop_ = GenerateShop({});
    std::cout << absl::StreamFormat(
                     "This shop and its shoppers are generated: %d products, %d sessions.\n\n",
                     shop_.catalog.size(), shop_.sessions.size())
              << std::flush;
    SPARE_ASSIGN_OR_RETURN(auto recommender, TrainAndLoad(device));

    CatchStopSignals();
    const ServerOptions free_ports = {"127.0.0.1:0", "127.0.0.1:0", options_.threads};
    SPARE_ASSIGN_OR_RETURN(const auto server,
                           Server::Start(once_ ? free_ports : options_, std::move(recommender)));
    const Client client(server->address());
    SPARE_RETURN_IF_ERROR(Show(client, {"Fellmark Classic Tent", "Fellmark Classic Sleeping Bag"}));
    SPARE_RETURN_IF_ERROR(Show(client, {"Mokko Elite Espresso Machine"}));
    SPARE_RETURN_IF_ERROR(Show(client, {}));

    std::cout
        << (once_ ? "\nWithout --once it keeps serving, and you can try:\n\n"
                  : absl::StrFormat(
                        "\nServing until Ctrl-C, with metrics at http://%s/metrics. Try:\n\n",
                        server->metrics_address()))
        << absl::StreamFormat(
               R"(grpcurl -plaintext -d '{"session": {"events": [{"item_id": "%s"}]}, "k": 3, )"
               R"("return_attributes": ["name"]}' %s spare.v1.Recommender/Recommend)"
               "\n",
               shop_.catalog.id(0), once_ ? options_.listen : server->address())
        << std::flush;
    if (!once_) WaitForStopSignal();
    return absl::OkStatus();
  }

 private:
  // Goes through a store like any other model, in a folder that is gone afterwards.
  absl::StatusOr<std::unique_ptr<Recommender>> TrainAndLoad(Device device) const {
    std::string folder = std::filesystem::temp_directory_path() / "spare-demo-XXXXXX";
    if (mkdtemp(folder.data()) == nullptr)
      return absl::ErrnoToStatus(errno, "cannot create " + folder);
    const absl::Cleanup remove = [&] {
      std::error_code ignored;
      std::filesystem::remove_all(folder, ignored);
    };
    const Store store(folder);
    const Architecture& architecture = Architectures().front();
    SPARE_ASSIGN_OR_RETURN(const Settings settings, Settings::Parse(architecture.settings, {}));
    SPARE_ASSIGN_OR_RETURN(
        const Trained trained,
        TrainAndPublish(shop_, architecture, {settings, 1, options_.threads, device}, store,
                        *MakeConsoleProgress()));
    std::cout << "\nOn the newest sessions, before it learned from them (%):\n\n"
              << ComparisonTable(trained.check, 10);
    return Recommender::Open(store, trained.version, device);
  }

  absl::Status Show(const Client& client, const std::vector<std::string>& viewed) const {
    const std::vector<std::string>& names = shop_.catalog.FindAttribute("name")->values;
    const std::vector<std::string> attributes = {"name", "price"};
    v1::RecommendRequest request;
    request.set_k(5);
    request.set_explain(true);
    request.mutable_return_attributes()->Assign(attributes.begin(), attributes.end());
    std::string story;
    for (const std::string& name : viewed) {
      const auto item = static_cast<ItemIndex>(std::ranges::find(names, name) - names.begin());
      if (item == names.size()) return absl::InternalError("the generated shop has no " + name);
      request.mutable_session()->add_events()->set_item_id(shop_.catalog.id(item));
      absl::StrAppend(&story, story.empty() ? "" : ", then ", "the ", name);
    }
    SPARE_ASSIGN_OR_RETURN(const v1::RecommendResponse reply, client.Recommend(request));
    std::cout << "\nFor a shopper who has viewed " << (viewed.empty() ? "nothing yet" : story)
              << ":\n";
    PrintItems(reply, attributes, [&](const std::string& id) {
      const std::optional<ItemIndex> item = shop_.catalog.Find(id);
      return item ? names[*item] : id;
    });
    return absl::OkStatus();
  }

  bool once_ = false;
  ServerOptions options_;
  std::string device_;
  EventLog shop_;
};

}  // namespace

std::unique_ptr<Command> MakeDemo() { return std::make_unique<Demo>(); }

}  // namespace spare
