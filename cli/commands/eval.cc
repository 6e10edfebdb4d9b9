#include <algorithm>
#include <iostream>
#include <optional>

#include "absl/strings/str_format.h"
#include "cli/commands/command.h"
#include "cli/flags/log_flags.h"
#include "cli/flags/shared_flags.h"
#include "cli/flags/system_flags.h"
#include "cli/output/log_summary.h"
#include "cli/output/output.h"
#include "core/status.h"
#include "core/text.h"
#include "core/timestamps.h"
#include "eval/baselines.h"
#include "eval/overlap.h"
#include "eval/presentation.h"
#include "eval/report.h"
#include "nlohmann/json.hpp"
#include "recommend/limits.h"
#include "recommend/strategies.h"
#include "recommend/version.h"
#include "storage/versions/files.h"

namespace spare {
namespace {

class Eval : public Command {
 public:
  std::vector<Flag> Flags() override {
    return log_.With(system_.With({
        StrategyFlag(strategy_),
        {"--ids-only", &ids_only_, "Send no types or times, as some callers do"},
        {"--targets", &targets_, "Predict all events of a session but the first, or only the last"},
        {.names = "-k,--k",
         .value = &cutoffs_,
         .help = "Cut-offs, such as 10,20",
         .min = 1,
         .max = kMaxK},
        {"--baselines", &baselines_, "Add the baselines, trained on what the model learned from"},
        {"--report", &report_, "Write an HTML page to this file"},
        ThreadsFlag(threads_),
        JsonFlag(json_),
    }));
  }

  absl::Status Run() override {
    if (targets_ != "all" && targets_ != "last") {
      return BadInput("--targets must be all or last, not ", Quoted(targets_));
    }
    std::ranges::sort(cutoffs_);
    SPARE_ASSIGN_OR_RETURN(const v1::Strategy strategy, ChooseStrategy(strategy_));
    SPARE_ASSIGN_OR_RETURN(const SystemUnderTest system, system_.Open(/*one_version=*/true));
    SPARE_ASSIGN_OR_RETURN(const std::optional<Version> record, ReadRecord(system));
    SPARE_ASSIGN_OR_RETURN(EventLog log, log_.Read(threads_));
    SPARE_ASSIGN_OR_RETURN(const SystemUnderTest::Parents parents, system.parents_of(log.catalog));
    if (!parents.empty()) {
      log.Rename([&](ItemIndex item) -> std::string_view {
        const auto parent = parents.find(log.catalog.id(item));
        return parent == parents.end() ? log.catalog.id(item) : parent->second;
      });
    }
    std::cerr << SummaryText(log) << "\n";
    EvaluationSet evaluation_set(log.catalog, log.sessions, 0, targets_ == "last" ? 1 : SIZE_MAX);
    evaluation_set.ids_only = ids_only_;
    const bool is_next = strategy == v1::STRATEGY_NEXT;
    Findings findings;
    if (is_next || FirstNewer(log.sessions, system.info) == 0)
      findings.warnings = OverlapWarnings(log, system.info, record);
    for (const std::string& warning : findings.warnings)
      std::cerr << "Warning: " << warning << "\n";

    if (is_next) SPARE_RETURN_IF_ERROR(AskNext(system, evaluation_set, record, findings));
    // A report of the next click shows the other strategies too, on the newest sessions.
    for (const v1::Strategy each : Strategies()) {
      if (each == v1::STRATEGY_NEXT || (each != strategy && (!is_next || report_.empty())))
        continue;
      SPARE_RETURN_IF_ERROR(
          AskTasks(system, each, log, is_next ? 2000 : SIZE_MAX, record, findings));
    }
    if (!is_next && findings.tasks.empty()) {
      return BadInput("no session of the log can answer this: ", TasksOf(strategy).front().question,
                      strategy == v1::STRATEGY_BUY_AGAIN
                          ? " Give a log with user ids that also holds the earlier orders."
                          : "");
    }
    Print(system.info, findings);

    if (report_.empty()) return absl::OkStatus();
    SPARE_ASSIGN_OR_RETURN(const std::string page,
                           RenderReport(system, evaluation_set, findings, record));
    SPARE_RETURN_IF_ERROR(WriteFileDurably(report_, page));
    std::cerr << "Wrote " << Printable(report_) << ".\n";
    return absl::OkStatus();
  }

 private:
  // Where the sessions begin that the model has not learned from, or 0 if that is all or none.
  static size_t FirstNewer(const Sessions& sessions, const v1::GetModelResponse& info) {
    if (!info.has_last_event_at() || !sessions.has_times()) return 0;
    return sessions.CountEndedBy(ToTime(info.last_event_at())) % sessions.size();
  }

  absl::Status AskNext(const SystemUnderTest& system, const EvaluationSet& evaluation_set,
                       const std::optional<Version>& record, Findings& findings) const {
    SPARE_ASSIGN_OR_RETURN(findings.evaluations.emplace_back(),
                           Evaluate(system, evaluation_set, cutoffs_, threads_));
    if (!baselines_ || !record) return absl::OkStatus();
    SPARE_ASSIGN_OR_RETURN(const auto others,
                           EvaluateBaselines(record->items, History(record->sessions), "",
                                             evaluation_set, cutoffs_, threads_));
    findings.evaluations.insert(findings.evaluations.end(), others.begin(), others.end());
    return absl::OkStatus();
  }

  absl::Status AskTasks(const SystemUnderTest& system, v1::Strategy strategy, const EventLog& log,
                        size_t most, const std::optional<Version>& record,
                        Findings& findings) const {
    const std::optional<Sessions> merged = log.WithLonePurchases();
    const Sessions& sessions = merged ? *merged : log.sessions;
    const OrderLog orders(sessions, KindFor(strategy, sessions));
    std::optional<OrderLog> learned;
    std::optional<BaselineData> baselines;
    if (baselines_ && record) {
      learned.emplace(record->sessions, KindFor(strategy, record->sessions));
      baselines.emplace(record->items, *learned, record->sessions.size());
    }
    SPARE_ASSIGN_OR_RETURN(
        const std::vector<TaskResult> results,
        EvaluateStrategy(system, strategy,
                         {log.catalog, orders, FirstNewer(sessions, system.info), most},
                         baselines ? &*baselines : nullptr, cutoffs_, threads_));
    findings.tasks.insert(findings.tasks.end(), results.begin(), results.end());
    return absl::OkStatus();
  }

  // A server does not hand out the sessions that it learned from. Its store has them.
  absl::StatusOr<std::optional<Version>> ReadRecord(const SystemUnderTest& system) const {
    if (system_.store.empty()) {
      if (!baselines_) return std::nullopt;
      return BadInput(
          "--baselines learn from the version's own sessions; add --store beside --server");
    }
    auto record = ReadTrainingData(Store(system_.store), system.info.version());
    if (absl::IsNotFound(record.status()) && !baselines_) return std::nullopt;
    return record;
  }

  static std::vector<std::string> OverlapWarnings(const EventLog& log,
                                                  const v1::GetModelResponse& info,
                                                  const std::optional<Version>& record) {
    std::vector<std::string> warnings;
    const bool has_times = info.has_last_event_at() && log.sessions.has_times();
    if (has_times) {
      const absl::Time last = ToTime(info.last_event_at());
      const size_t older = log.sessions.CountEndedBy(last);
      if (older > 0) {
        warnings.push_back(
            absl::StrFormat("The log overlaps the training data in time: %d of its %d sessions "
                            "ended by %s, the last "
                            "event that the model learned from. The figures may flatter it.",
                            older, log.sessions.size(), TimeText(last)));
      }
    } else if (record) {
      const Overlap overlap =
          FindOverlap(log.catalog, log.sessions, record->items, record->sessions);
      if (overlap.IsSuspect()) {
        warnings.push_back(
            absl::StrFormat("The log overlaps the training data: the model learned from %d of its "
                            "%d longer sessions. "
                            "The figures flatter it.",
                            overlap.matched, overlap.telling));
      }
    } else {
      std::cerr
          << "Without times or --store, it cannot be checked that the log is new to the model.\n";
    }
    return warnings;
  }

  void PrintTasks(const v1::GetModelResponse& info, const Findings& findings) const {
    if (!json_) {
      std::cout << absl::StreamFormat("Version %s, in %%, with 95%% intervals:\n\n%s",
                                      Printable(info.version()), RecallTable(findings.tasks));
      return;
    }
    Json json = {{"model_version", info.version()}, {"warnings", findings.warnings}};
    for (const TaskResult& result : findings.tasks) json["tasks"].push_back(ToJson(result));
    PrintJson(json);
  }

  void Print(const v1::GetModelResponse& info, const Findings& findings) const {
    if (findings.evaluations.empty()) return PrintTasks(info, findings);
    const Evaluation& own = findings.evaluations.front();
    if (json_) {
      Json json = {{"model_version", info.version()}};
      json.update(ToJson(own));
      json["warnings"] = findings.warnings;
      for (const Evaluation& baseline : std::span(findings.evaluations).subspan(1)) {
        json["baselines"][baseline.model] = ToJson(baseline);
      }
      PrintJson(json);
      return;
    }
    std::cout << absl::StreamFormat("Version %s (%s), in %%, with 95%% intervals:\n\n%s%s",
                                    Printable(info.version()), Printable(info.model()),
                                    DetailTable(own),
                                    ComparisonTable(findings.evaluations, cutoffs_.back()));
    if (own.unknown_targets > 0) {
      std::cout << "\n"
                << own.unknown_targets
                << " targets are items that the model does not know; they count as misses.\n";
    }
  }

  LogFlags log_;
  SystemFlags system_;
  std::string strategy_;
  bool ids_only_ = false;
  std::string targets_ = "all";
  std::vector<int> cutoffs_ = {10, 20};
  bool baselines_ = false;
  std::string report_;
  int threads_ = 1;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeEval() { return std::make_unique<Eval>(); }

}  // namespace spare
