#include <iostream>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "cli/commands/command.h"
#include "cli/flags/log_flags.h"
#include "cli/flags/shared_flags.h"
#include "cli/output/feed_summary.h"
#include "cli/output/log_summary.h"
#include "cli/output/output.h"
#include "cli/output/progress.h"
#include "core/status.h"
#include "core/text.h"
#include "data/feeds/log_items.h"
#include "eval/presentation.h"
#include "models/registry.h"
#include "nlohmann/json.hpp"
#include "recommend/strategies.h"
#include "trainer/gate.h"
#include "trainer/job.h"
#include "trainer/job_metrics.h"
#include "trainer/publish_snapshot.h"

namespace spare {
namespace {

class Train : public Command {
 public:
  std::vector<Flag> Flags() override {
    std::string models;
    for (const Architecture& known : Architectures()) absl::StrAppend(&models, " ", known.name);
    return log_.ForTrainingWith({
        StoreFlag(store_),
        {"--model", &model_, "One of:" + models},
        {"--set", &assignments_, "KEY=VALUE changes one of the model's settings"},
        {.names = "--seed", .value = &seed_, .help = "Seeds all randomness", .max = INT32_MAX},
        {"--check-sessions", &job_.validation_sessions,
         "Most sessions to hold out for validation; 0 skips it"},
        {.names = "--index-from",
         .value = &job_.index_from,
         .help = "Build neighbour lists, for a faster search, for this many items or more",
         .min = 1},
        {.names = "--index-recall",
         .value = &job_.index_recall,
         .help = "The share of an exact top 20 that the neighbour lists must find",
         .max = 1},
        {"--force", &job_.force,
         "Make the version and the item file current even if they are refused"},
        {"--no-promote", &no_promote_, "Store it without making it current, as for a canary"},
        KeepFlag(keep_, 1),
        {"--metrics-file", &metrics_.file, "Write the run's Prometheus metrics to this file"},
        {"--pushgateway", &metrics_.pushgateway, "Or send them to the Pushgateway at this URL"},
        ThreadsFlag(threads_),
        DeviceFlag(device_),
        JsonFlag(json_),
    });
  }

  absl::Status Run() override {
    const absl::Time start = absl::Now();
    const absl::StatusOr<Trained> trained = Job();
    if (trained.ok()) Warn("cannot delete old versions", Store(store_).Prune(keep_).status());
    Warn("cannot report the metrics", ReportJob(trained, absl::Now() - start, metrics_));
    if (HasCause(trained.status(), Cause::kNotFinite))
      return Refusal("the model, and it was not stored: ", trained.status().message(),
                     "; try a lower --set rate");
    SPARE_RETURN_IF_ERROR(trained.status());
    Print(*trained);
    if (!IsRefused(trained->training)) return absl::OkStatus();
    return Refusal("version ", trained->version, ". ",
                   absl::StrJoin(trained->training.verdict().refusals(), " "),
                   " If that is as it should be, `spare models promote` makes it current.");
  }

 private:
  static absl::Status Refusal(const auto&... parts) {
    return WithCause(Cause::kGateRefusal, absl::FailedPreconditionError(
                                              absl::StrCat("the quality gate refused ", parts...)));
  }

  static void Warn(std::string_view what, const absl::Status& status) {
    if (!status.ok()) std::cerr << "Warning: " << what << ": " << status.message() << "\n";
  }

  absl::StatusOr<Trained> Job() {
    SPARE_ASSIGN_OR_RETURN(const Architecture* architecture, FindArchitecture(model_));
    LearnerOptions options = {.seed = static_cast<uint32_t>(seed_), .threads = threads_};
    SPARE_ASSIGN_OR_RETURN(options.settings, Settings::Parse(architecture->settings, assignments_));
    SPARE_ASSIGN_OR_RETURN(options.device, ChooseDevice(device_));
    SPARE_ASSIGN_OR_RETURN(const EventLog log, ReadAndPublishCatalog());

    job_.promote = !no_promote_;
    job_.warn = [](const std::string& text) { std::cerr << "Warning: " << text << "\n"; };
    return TrainAndPublish(log, *architecture, options, Store(store_), *MakeConsoleProgress(),
                           job_);
  }

  // The catalogue is published first, since it does not depend on how the model turns out.
  absl::StatusOr<EventLog> ReadAndPublishCatalog() {
    const Store store(store_);
    SPARE_ASSIGN_OR_RETURN(CatalogSnapshot::Shared snapshot, SnapshotInForce(store));
    SPARE_ASSIGN_OR_RETURN(EventLog log, log_.Read(threads_, snapshot != nullptr));
    std::string text;
    if (log_.has_items()) {
      SPARE_ASSIGN_OR_RETURN(ItemFeed feed, log_.ReadItems(&log, snapshot.get()));
      SPARE_ASSIGN_OR_RETURN(
          const SnapshotResult result,
          PublishSnapshot(store, feed.snapshot, snapshot.get(), feed.account.withheld, job_.force));
      if (result.outcome == SnapshotResult::kRefused) job_.refusals.push_back(result.text);
      text = absl::StrCat(SummaryText(feed.snapshot, feed.account),
                          result.outcome >= SnapshotResult::kOlder ? "Warning: " : "", result.text,
                          "\n");
      snapshot = std::make_shared<CatalogSnapshot>(std::move(feed.snapshot));
    } else if (snapshot != nullptr) {
      text = absl::StrCat("Using the store's catalogue, from ",
                          TimeText(absl::FromUnixNanos(snapshot->newest())), ".\n");
    }
    SPARE_RETURN_IF_ERROR(AdoptSnapshot(store, std::array{store.Current().value_or("")}));
    if (snapshot != nullptr) UseSnapshot(std::move(snapshot), log);
    log_.NoteUnavailable(log);
    std::cerr << SummaryText(log) << text << "\n";
    return log;
  }

  void Print(const Trained& trained) const {
    const store::v1::Training& training = trained.training;
    if (!trained.is_current && !IsRefused(training)) {
      std::cerr << (no_promote_
                        ? "It is not current"
                        : "Warning: it is not current, since the store is held after a rollback")
                << "; `spare models promote " << trained.version << "` makes it so.\n";
    }
    if (json_) {
      Json json = {{"version", trained.version},      {"model", training.model()},
                   {"sessions", training.sessions()}, {"events", training.events()},
                   {"items", training.items()},       {"seconds", training.seconds()},
                   {"result", ResultOf(trained)},     {"gate", ProtoJson(training.verdict())},
                   {"held_out", Json::array()}};
      for (const Evaluation& evaluation : trained.validation)
        json["held_out"].push_back(ToJson(evaluation));
      json["tasks"] = Json::array();
      for (const TaskResult& result : trained.tasks) json["tasks"].push_back(ToJson(result));
      json["fallbacks"] = Json::object();
      for (const v1::StrategyInfo& info : training.strategies()) {
        if (!info.fallback().empty()) json["fallbacks"][NameOf(info.strategy())] = info.fallback();
      }
      PrintJson(json);
      return;
    }
    std::cout << absl::StreamFormat("%s version %s: %s, %d items, %.1f s on the %s.\n",
                                    trained.is_current ? "Published" : "Stored", trained.version,
                                    training.model(), training.items(), training.seconds(),
                                    training.device() == "cpu" ? "CPU" : "GPU");
    if (training.has_index()) std::cout << "Index: " << IndexText(training) << ".\n";
    std::cout << VerdictText(training.verdict()) << FallbacksText(training) << "\n";
    if (trained.validation.empty()) {
      std::cout << "No sessions were held out for validation.\n";
      return;
    }
    std::cout << absl::StreamFormat(
        "On the newest %d sessions, before it learned from them (%%, with 95%% intervals):\n\n%s",
        trained.validation_sessions, ComparisonTable(trained.validation, 20));
    if (!trained.tasks.empty()) std::cout << "\n" << RecallTable(trained.tasks);
  }

  LogFlags log_;
  std::string store_;
  std::string model_{Architectures().front().name};
  std::vector<std::string> assignments_;
  JobOptions job_;
  bool no_promote_ = false;
  int keep_ = 0;
  MetricsTargets metrics_;
  int seed_ = 1;
  int threads_ = 1;
  std::string device_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeTrain() { return std::make_unique<Train>(); }

}  // namespace spare
