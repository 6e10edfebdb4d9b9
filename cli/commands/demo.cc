#include <cstdlib>
#include <filesystem>
#include <iostream>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_format.h"
#include "cli/client/client.h"
#include "cli/client/simulated_visits.h"
#include "cli/commands/command.h"
#include "cli/commands/stop_signal.h"
#include "cli/flags/shared_flags.h"
#include "cli/output/outcome_summary.h"
#include "cli/output/output.h"
#include "cli/output/progress.h"
#include "core/random_id.h"
#include "core/status.h"
#include "data/feeds/log_items.h"
#include "data/generated_shop.h"
#include "eval/presentation.h"
#include "models/registry.h"
#include "recommend/placement_store.h"
#include "report/rendering.h"
#include "server/server.h"
#include "trainer/job.h"

namespace spare {
namespace {

constexpr size_t kLearnedSessions = 12000;
constexpr size_t kLaterVisits = 5000;

constexpr char kPlacements[] = R"({"placements": [
  {"name": "product", "k": 8, "experiment": {"name": "product-1", "arms": [
    {"name": "best sellers", "share": 50, "strategy": "STRATEGY_TRENDING"},
    {"name": "spare", "share": 50}]}},
  {"name": "cart", "k": 4, "strategy": "STRATEGY_BOUGHT_TOGETHER",
   "caps": [{"attribute": "brand", "max_per_value": 2}],
   "pins": [{"item_id": "P1099", "position": 2}]}]})";

// One page of the shop, for a shopper who has done one thing with each of some products.
struct Scene {
  std::string_view title;
  v1::Strategy strategy;
  v1::EventType type;
  std::vector<std::string> products;
};

std::vector<Scene> Scenes() {
  return {{"Next, after viewing",
           v1::STRATEGY_NEXT,
           v1::EVENT_TYPE_VIEW,
           {"Fellmark Classic Tent", "Fellmark Classic Sleeping Bag"}},
          {"Similar to", v1::STRATEGY_SIMILAR, v1::EVENT_TYPE_VIEW, {"Fellmark Classic Tent"}},
          {"Bought together, for a cart with",
           v1::STRATEGY_BOUGHT_TOGETHER,
           v1::EVENT_TYPE_ADD_TO_CART,
           {"Fellmark Classic Tent", "Fellmark Classic Sleeping Bag"}},
          {"Likely to be bought, after viewing",
           v1::STRATEGY_PURCHASE,
           v1::EVENT_TYPE_VIEW,
           {"Kestra Plus Trail Shoes"}},
          {"Buy again, for a customer who once bought",
           v1::STRATEGY_BUY_AGAIN,
           v1::EVENT_TYPE_PURCHASE,
           {"Mokko Elite Espresso Machine", "Mokko Classic Coffee Beans"}},
          {"Trending, for anyone", v1::STRATEGY_TRENDING, v1::EVENT_TYPE_VIEW, {}}};
}

class Demo : public Command {
 public:
  std::vector<Flag> Flags() override {
    return {{"--once", &once_, "Stop after the report, and use free ports meanwhile"},
            {"--listen", &addresses_.listen, "HOST:PORT for gRPC"},
            {"--http", &addresses_.http, "HOST:PORT for HTTP, with the console and the report"},
            {"--metrics", &addresses_.metrics, "HOST:PORT for Prometheus"},
            {"--admin-token-file", &token_file_,
             "Turns live item updates on, for callers with the token in this file"},
            ThreadsFlag(options_.threads),
            DeviceFlag(device_)};
  }

  absl::Status Run() override {
    SPARE_ASSIGN_OR_RETURN(options_.device, ChooseDevice(device_));
    if (!token_file_.empty()) {
      SPARE_ASSIGN_OR_RETURN(options_.admin_token, ReadToken(token_file_));
    }
    shop_ = GenerateShop({.sessions = kLearnedSessions, .sells = true});
    UseSnapshot(std::make_shared<CatalogSnapshot>(GenerateCatalog(shop_)), shop_);
    std::cout << absl::StreamFormat(
                     "This shop and its shoppers are generated: %d products, %d sessions.\n\n",
                     shop_.catalog.size(), shop_.sessions.size())
              << std::flush;

    // It goes through a store like any other model, in a folder that is gone afterwards.
    options_.store = std::filesystem::temp_directory_path() / "spare-demo-XXXXXX";
    if (mkdtemp(options_.store.data()) == nullptr)
      return absl::ErrnoToStatus(errno, "cannot create " + options_.store);
    const absl::Cleanup remove = [&] {
      std::error_code ignored;
      std::filesystem::remove_all(options_.store, ignored);
    };
    SPARE_RETURN_IF_ERROR(Train());

    CatchStopSignals();
    SPARE_RETURN_IF_ERROR(RunExperiment());
    SPARE_ASSIGN_OR_RETURN(const std::string report, Report());

    std::unique_ptr<Server> server;
    if (once_) {
      std::cout << "\nWithout --once it keeps serving, with a console and that report as a page, "
                   "and you can try:\n\n";
    } else {
      options_.addresses = addresses_;
      options_.http.pages = {{"/report", {"text/html; charset=utf-8", report}}};
      SPARE_ASSIGN_OR_RETURN(server, Server::Start(options_));
      std::cout << absl::StreamFormat(
          "\nServing until Ctrl-C, with metrics at http://%1$s/metrics.\nRead the report at "
          "http://%2$s/report, click through the shop at http://%2$s/ or try:\n\n",
          server->addresses().metrics, server->addresses().http);
    }
    std::cout
        << absl::StreamFormat(
               R"(grpcurl -plaintext -d '{"session": {"events": [{"item_id": "%s"}]}, "k": 3, )"
               R"("return_attributes": ["name"]}' %s spare.v1.Recommender/Recommend)"
               "\n",
               shop_.catalog.id(0), once_ ? addresses_.listen : server->addresses().listen)
        << std::flush;
    if (!once_) WaitForStopSignal();
    return absl::OkStatus();
  }

 private:
  absl::Status Train() const {
    const Architecture& architecture = Architectures().front();
    SPARE_ASSIGN_OR_RETURN(const Settings settings, Settings::Parse(architecture.settings, {}));
    SPARE_ASSIGN_OR_RETURN(
        const Trained trained,
        TrainAndPublish(shop_, architecture, {settings, 1, options_.threads, options_.device},
                        Store(options_.store), *MakeConsoleProgress()));
    std::cout << "\nOn the newest sessions, before it learned from them (%):\n\n"
              << ComparisonTable(trained.validation, 10) << "\n"
              << RecallTable(trained.tasks);
    return absl::OkStatus();
  }

  // Shows the scenes first, before any visit has changed what is trending.
  absl::Status RunExperiment() const {
    SPARE_ASSIGN_OR_RETURN(const Placements::Shared placements, Placements::Parse(kPlacements));
    SPARE_RETURN_IF_ERROR(
        WritePlacements(Store(options_.store).ForPlacements(), *placements).status());
    ServerOptions options = options_;
    options.addresses = {"127.0.0.1:0", "127.0.0.1:0"};
    options.impression_log = options_.store + "/shown/";
    options.event_log = options_.store + "/events/";
    options.events_token = RandomId();
    SPARE_ASSIGN_OR_RETURN(const auto server, Server::Start(options));
    const Client client(server->addresses().listen, {.token = options.events_token});
    for (const Scene& scene : Scenes()) SPARE_RETURN_IF_ERROR(Show(client, scene));

    std::cout << "\nNow " << kLaterVisits
              << " more visitors open a product page, where an experiment shows half of them the "
                 "best sellers.\n"
              << "They are simulated: one who sees nothing of interest leaves half of the time. "
                 "The server records what they do.\n\n"
              << std::flush;
    const EventLog later =
        GenerateShop({.sessions = kLearnedSessions + kLaterVisits, .sells = true});
    return SimulateVisits(client, later, kLearnedSessions, "product");
  }

  // Prints it, and returns it as a page.
  absl::StatusOr<std::string> Report() const {
    EventLog log;
    SPARE_ASSIGN_OR_RETURN(const VisitorEvents events,
                           VisitorEvents::Read(std::array{options_.store + "/events"}, {}, log));
    SPARE_ASSIGN_OR_RETURN(const Outcomes outcomes,
                           JoinImpressions(std::array{options_.store + "/shown"}, events, log,
                                           VisitorEvents::kSession));
    PrintOutcomes(outcomes);
    return RenderPage(outcomes);
  }

  absl::Status Show(const Client& client, const Scene& scene) const {
    const std::vector<std::string>& names = shop_.catalog.FindAttribute("name")->values;
    const std::vector<std::string> attributes = {"name", "price"};
    v1::RecommendRequest request;
    request.set_k(5);
    request.set_strategy(scene.strategy);
    request.set_explain(true);
    request.mutable_return_attributes()->Assign(attributes.begin(), attributes.end());
    std::string story;
    for (const std::string& name : scene.products) {
      const auto item = static_cast<ItemIndex>(std::ranges::find(names, name) - names.begin());
      if (item == names.size()) return absl::InternalError("the generated shop has no " + name);
      v1::Event& event = scene.strategy == v1::STRATEGY_BUY_AGAIN
                             ? *request.add_history()
                             : *request.mutable_session()->add_events();
      event.set_item_id(shop_.catalog.id(item));
      event.set_type(scene.type);
      absl::StrAppend(&story, story.empty() ? " the " : " and the ", name);
    }
    SPARE_ASSIGN_OR_RETURN(const v1::RecommendResponse reply, client.Recommend(request));
    std::cout << "\n" << scene.title << story << ":\n";
    PrintItems(reply, attributes, [&](const std::string& id) {
      const std::optional<ItemIndex> item = shop_.catalog.Find(id);
      return item ? names[*item] : id;
    });
    return absl::OkStatus();
  }

  bool once_ = false;
  Addresses addresses_ = {.http = "127.0.0.1:8080"};
  ServerOptions options_;
  std::string device_;
  std::string token_file_;
  EventLog shop_;
};

}  // namespace

std::unique_ptr<Command> MakeDemo() { return std::make_unique<Demo>(); }

}  // namespace spare
