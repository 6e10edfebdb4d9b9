#include "cli/client/load.h"

#include <iostream>
#include <random>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "cli/commands/command.h"
#include "cli/flags/client_flags.h"
#include "cli/flags/log_flags.h"
#include "cli/flags/request_flags.h"
#include "cli/flags/shared_flags.h"
#include "cli/output/output.h"
#include "core/status.h"
#include "eval/evaluate.h"
#include "eval/strategy_evaluation.h"
#include "nlohmann/json.hpp"

namespace spare {
namespace {

class Load : public Command {
 public:
  std::vector<Flag> Flags() override {
    return log_.With(client_.With(request_.With({
        {.names = "--rate",
         .value = &options_.rate,
         .help = "Requests a second",
         .min = 1,
         .max = 1'000'000},
        {.names = "--seconds",
         .value = &options_.seconds,
         .help = "How long to send them",
         .min = 1,
         .max = 86400},
        {.names = "--deadline-ms",
         .value = &deadline_ms_,
         .help = "How long a request may take",
         .min = 1},
        JsonFlag(json_),
    })));
  }

  absl::Status Run() override {
    SPARE_ASSIGN_OR_RETURN(const v1::RecommendRequest shape, request_.Request());
    SPARE_ASSIGN_OR_RETURN(const auto client, client_.Connect());
    SPARE_ASSIGN_OR_RETURN(const EventLog log, log_.Read(AvailableThreads()));
    const EvaluationSet evaluation_set(log.catalog, log.sessions, 0, SIZE_MAX);
    constexpr size_t kDistinct = 20000;
    std::vector<v1::RecommendRequest> requests(
        std::min(kDistinct, static_cast<size_t>(options_.rate) * options_.seconds), shape);
    std::mt19937 random(1);
    const OrderLog orders(log.sessions, KindFor(shape.strategy(), log.sessions));
    const std::vector<Task> tasks = TasksOf(shape.strategy());
    for (v1::RecommendRequest& request : requests) {
      std::optional<ShopExample> example;
      for (int tries = 0; tries < 100 && !example && !tasks.empty(); ++tries)
        example = orders.Example(tasks.front().kind,
                                 orders.ordering()[random() % orders.ordering().size()], random);
      const auto examples = evaluation_set.examples();
      example ? SetShopper(*example, log.catalog, request)
              : request.MergeFrom(evaluation_set.Request(examples[random() % examples.size()], 0));
    }

    options_.deadline = absl::Milliseconds(deadline_ms_);
    SPARE_ASSIGN_OR_RETURN(const LoadResult result, GenerateLoad(*client, requests, options_));
    Print(result);
    return absl::OkStatus();
  }

 private:
  void Print(const LoadResult& result) const {
    const auto sent = static_cast<double>(result.sent);
    const double rate = sent / result.sending_seconds;
    const double throughput =
        static_cast<double>(result.milliseconds.size()) / result.sending_seconds;
    const double cpu = 1e6 * result.server_cpu_seconds / sent;
    if (rate < 0.95 * options_.rate)
      std::cerr << "Warning: this machine could not send at the rate asked for.\n";
    Json latency;
    std::string text;
    for (const double percent : {50.0, 90.0, 99.0, 99.9}) {
      latency[absl::StrCat("p", percent)] = result.Percentile(percent / 100);
      absl::StrAppendFormat(&text, "p%g %.2f  ", percent, result.Percentile(percent / 100));
    }
    if (json_) {
      PrintJson({{"requests", result.sent},
                 {"rate", rate},
                 {"throughput", throughput},
                 {"errors", result.errors},
                 {"latency_ms", latency},
                 {"server_cpu_us", cpu}});
      return;
    }
    PrintColumns(std::vector<std::vector<std::string>>{
        {"sent", absl::StrFormat("%d, at %.0f a second", result.sent, rate)},
        {"answered",
         absl::StrFormat("%d, at %.0f a second", result.milliseconds.size(), throughput)},
        {"errors", result.errors.empty()
                       ? "none"
                       : absl::StrJoin(result.errors, ", ", absl::PairFormatter(" "))},
        {"latency, ms", text},
        {"server CPU", absl::StrFormat("%.0f µs a request", cpu)},
    });
  }

  LogFlags log_;
  ClientFlags client_;
  RequestFlags request_;
  LoadOptions options_;
  int deadline_ms_ = 1000;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeLoad() { return std::make_unique<Load>(); }

}  // namespace spare
