#include "trainer/job.h"

#include <algorithm>
#include <array>

#include "absl/time/clock.h"
#include "core/status.h"
#include "core/timestamps.h"
#include "eval/baselines.h"
#include "eval/presentation.h"
#include "models/nn/index_tuning.h"
#include "recommend/recommender.h"
#include "recommend/self_test.h"
#include "recommend/strategies.h"
#include "trainer/curve_recorder.h"
#include "trainer/gate.h"
#include "trainer/log_checks.h"
#include "trainer/strategy_training.h"

namespace spare {
namespace {

constexpr size_t kMaxValidationTargets = 50;  // From each session.
constexpr size_t kLeastSessionsForLists = 200;
constexpr std::array kCutoffs = {10, 20};

// The model, and then the baselines. `tasks` gets the other strategies that rest on it.
absl::StatusOr<std::vector<Evaluation>> Validate(const EventLog& log, const History& older,
                                                 const EvaluationSet& evaluation_set,
                                                 const Architecture& architecture,
                                                 Artifacts artifacts, const LearnerOptions& options,
                                                 std::vector<TaskResult>& tasks) {
  auto version = std::make_shared<Version>(
      Version::Of(architecture.name, std::move(artifacts), log.catalog, older));
  SPARE_ASSIGN_OR_RETURN(auto model, Recommender::Make(std::move(version), options.device));
  const SystemUnderTest system = SystemOf(std::move(model));
  SPARE_ASSIGN_OR_RETURN(Evaluation own,
                         Evaluate(system, evaluation_set, kCutoffs, options.threads));
  SPARE_ASSIGN_OR_RETURN(tasks, ValidateViews(log, older, system, options.threads));

  SPARE_ASSIGN_OR_RETURN(std::vector<Evaluation> all,
                         EvaluateBaselines(log.catalog, older, architecture.name, evaluation_set,
                                           kCutoffs, options.threads));
  all.insert(all.begin(), std::move(own));
  return all;
}

// Tries neighbour lists on the sessions from `first` on, if the catalogue is large enough for them.
absl::Status TryLists(const EventLog& log, size_t first, const Architecture& architecture,
                      const LearnerOptions& options, const JobOptions& job, Artifacts& artifacts,
                      store::v1::Training& training) {
  const History history(log.sessions);
  if (history.items() < job.index_from) return absl::OkStatus();
  SPARE_ASSIGN_OR_RETURN(const auto index, TuneLists(architecture, history, first, job.index_recall,
                                                     options, artifacts));
  if (index) {
    *training.mutable_index() = *index;
  } else if (artifacts.retriever && job.warn) {
    job.warn(
        "neighbour lists do not reach --index-recall, so each request will score every item; lower "
        "that flag to trade recall for speed");
  }
  return absl::OkStatus();
}

// The version to publish, as it will be served.
absl::StatusOr<Recommender::Shared> MakeVersion(const EventLog& log,
                                                const Architecture& architecture,
                                                Artifacts artifacts) {
  const History history(log.sessions);
  const auto version = std::make_shared<Version>(
      Version::Of(architecture.name, std::move(artifacts),
                  log.snapshot == nullptr ? log.catalog : log.as_logged, history));
  version->sessions =
      Sessions(log.sessions.items(), {log.sessions.types().begin(), log.sessions.types().end()});
  version->snapshot = log.snapshot;
  return Recommender::Make(version, Device::kCpu, [&](const Recommender& made) {
    SPARE_ASSIGN_OR_RETURN(version->self_test, RecordSelfTest(made, history));
    return absl::OkStatus();
  });
}

void Describe(const EventLog& log, const Architecture& architecture, const LearnerOptions& options,
              store::v1::Training& training) {
  training.set_model(architecture.name);
  for (const auto& [name, value] : options.settings.Texts()) {
    (*training.mutable_settings())[name] = value;
  }
  training.set_seed(options.seed);
  training.set_threads(options.threads);
  training.set_device(DeviceName(options.device));
  DescribeLog(log, training);
}

// Hours of training are not given up for a restart of the object storage.
absl::StatusOr<Published> Publish(const Store& store, const store::v1::Training& training,
                                  const Version& version, const JobOptions& job) {
  SPARE_ASSIGN_OR_RETURN(const Components components, ToComponents(version));
  const absl::Time deadline = absl::Now() + absl::Minutes(5);
  for (absl::Duration pause = absl::Seconds(1);; pause = std::min(2 * pause, absl::Seconds(30))) {
    auto published = store.Publish(training, components, job.promote && !IsRefused(training));
    if (!store.IsInBucket() || !absl::IsUnavailable(published.status()) || absl::Now() > deadline)
      return published;
    if (job.warn)
      job.warn(absl::StrCat("will try to publish again: ", published.status().message()));
    absl::SleepFor(pause);
  }
}

}  // namespace

absl::StatusOr<Trained> TrainAndPublish(const EventLog& log, const Architecture& architecture,
                                        LearnerOptions options, const Store& store,
                                        Progress& progress, const JobOptions& job) {
  options.catalog = &log.catalog;
  const absl::Time start = absl::Now();
  SPARE_RETURN_IF_ERROR(store.Prepare());
  const Gate gate(store, log);
  Trained trained = {.validation_sessions = gate.SessionsToHoldOut(
                         std::min<size_t>(log.sessions.size() / 10, job.validation_sessions))};
  store::v1::Training& training = trained.training;
  Describe(log, architecture, options, training);
  CurveRecorder recorder(progress, training);
  std::unique_ptr<Learner> learner = architecture.make_learner(options);

  const History older(log.sessions, log.sessions.size() - trained.validation_sessions);
  const EvaluationSet evaluation_set(log.catalog, log.sessions, older.size(),
                                     kMaxValidationTargets);
  // The final model learns from every session, which would flatter its neighbour lists. So they are
  // tried on the validated model, if enough sessions are held out.
  const bool can_try_lists = trained.validation_sessions >= kLeastSessionsForLists;
  if (trained.validation_sessions > 0) {
    SPARE_ASSIGN_OR_RETURN(Artifacts early, learner->Learn(older, recorder));
    if (can_try_lists)
      SPARE_RETURN_IF_ERROR(
          TryLists(log, older.size(), architecture, options, job, early, training));
    SPARE_ASSIGN_OR_RETURN(trained.validation, Validate(log, older, evaluation_set, architecture,
                                                        std::move(early), options, trained.tasks));
    for (const Evaluation& evaluation : trained.validation)
      *training.add_held_out() = ToHeldOut(evaluation);
  }
  *training.mutable_verdict() = gate.Judge(training, evaluation_set, trained.validation, options);
  SPARE_ASSIGN_OR_RETURN(Artifacts artifacts, learner->Learn(History(log.sessions), recorder));
  learner.reset();
  if (!can_try_lists) {
    SPARE_RETURN_IF_ERROR(TryLists(log, log.sessions.size() / 10 * 9, architecture, options, job,
                                   artifacts, training));
  }
  if (training.has_index())
    SPARE_RETURN_IF_ERROR(AddLists(options, *training.mutable_index(), artifacts));

  SPARE_ASSIGN_OR_RETURN(TrainedShop shop,
                         TrainShop(log, options, job.validation_sessions, recorder));
  artifacts.shop = std::move(shop.artifacts);
  training.set_orders(shop.orders);
  trained.tasks.insert(trained.tasks.begin(), shop.validation.begin(), shop.validation.end());
  JudgeStrategies(trained.tasks, gate.current(), training);

  SPARE_ASSIGN_OR_RETURN(const Recommender::Shared served,
                         MakeVersion(log, architecture, std::move(artifacts)));
  for (v1::StrategyInfo& info : *training.mutable_strategies())
    info.set_fallback(FallbackOf(info.strategy(), served->version().artifacts));
  if (!trained.validation.empty()) {
    SPARE_RETURN_IF_ERROR(JudgePublished(served, evaluation_set, trained.validation.front(),
                                         options.threads, *training.mutable_verdict()));
  }

  for (const std::string& refusal : job.refusals) training.mutable_verdict()->add_refusals(refusal);
  training.mutable_verdict()->set_forced(job.force && IsRefused(training));

  const absl::Time end = absl::Now();
  *training.mutable_trained_at() = ToTimestamp(end);
  training.set_seconds(absl::ToDoubleSeconds(end - start));
  SPARE_ASSIGN_OR_RETURN(const Published published,
                         Publish(store, training, served->version(), job));
  trained.version = published.version;
  trained.is_current = published.is_current;
  return trained;
}

}  // namespace spare
