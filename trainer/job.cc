#include "trainer/job.h"

#include <algorithm>
#include <array>

#include "absl/time/clock.h"
#include "core/status.h"
#include "core/timestamps.h"
#include "eval/baselines.h"
#include "eval/presentation.h"
#include "models/nn/index_tuning.h"
#include "models/nn/retriever.h"
#include "recommend/recommender.h"
#include "recommend/self_test.h"
#include "search/cluster_index.h"
#include "trainer/curve_recorder.h"
#include "trainer/gate.h"
#include "trainer/log_checks.h"

namespace spare {
namespace {

constexpr size_t kMaxCheckTargets = 50;  // From each session.
constexpr std::array kCutoffs = {10, 20};

absl::StatusOr<std::vector<Evaluation>> Check(const EventLog& log, const History& older,
                                              const EvaluationSet& evaluation_set,
                                              const Architecture& architecture, Blobs blobs,
                                              const LearnerOptions& options) {
  SPARE_ASSIGN_OR_RETURN(auto model, Recommender::OfLearned(architecture.name, std::move(blobs),
                                                            log.catalog, older, options.device));
  SPARE_ASSIGN_OR_RETURN(Evaluation own, Evaluate(SystemOf(std::move(model)), evaluation_set,
                                                  kCutoffs, options.threads));

  SPARE_ASSIGN_OR_RETURN(std::vector<Evaluation> all,
                         EvaluateBaselines(log.catalog, older, architecture.name, evaluation_set,
                                           kCutoffs, options.threads));
  all.insert(all.begin(), std::move(own));
  return all;
}

// Adds to a learner's blobs all else that a version holds, and returns it as it will be served.
absl::StatusOr<Recommender::Shared> CompleteVersion(const EventLog& log,
                                                    const Architecture& architecture,
                                                    const LearnerOptions& options,
                                                    const JobOptions& job,
                                                    store::v1::Training& training, Blobs& blobs) {
  const History history(log.sessions);
  if (log.listed_at) LoadedVersion::SaveListing(log.listing, *log.listed_at, blobs);
  size_t clusters = 0;
  if (history.items() >= job.index_from) {
    SPARE_ASSIGN_OR_RETURN(clusters, Retriever::AddIndex(options.seed, options.threads, blobs));
  }
  SPARE_ASSIGN_OR_RETURN(
      const auto model,
      Recommender::OfLearned(architecture.name, blobs, log.catalog, history, Device::kCpu));
  SPARE_ASSIGN_OR_RETURN(const auto index,
                         SetSearchEffort(*model->version().model, clusters, history,
                                         job.index_recall, options.threads));
  if (index) {
    *training.mutable_index() = *index;
  } else {
    std::erase_if(blobs, [](const auto& blob) { return ClusterIndex::IsBlob(blob.first); });
  }
  SPARE_ASSIGN_OR_RETURN(blobs[std::string(kSelfTestBlob)],
                         RecordSelfTest(*model, log.catalog, history));
  LoadedVersion::Complete(log.catalog, history, blobs);
  log.sessions.Save(kSessionsBlob, blobs);
  return model->AsServed(training.index().probes());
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
                                  const Blobs& blobs, const JobOptions& job) {
  const absl::Time deadline = absl::Now() + absl::Minutes(5);
  for (absl::Duration pause = absl::Seconds(1);; pause = std::min(2 * pause, absl::Seconds(30))) {
    auto published = store.Publish(training, blobs, job.promote && !IsRefused(training));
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
  const std::unique_ptr<Learner> learner = architecture.make_learner(options);

  const History older(log.sessions, log.sessions.size() - trained.validation_sessions);
  const EvaluationSet evaluation_set(log.catalog, log.sessions, older.size(), kMaxCheckTargets);
  if (trained.validation_sessions > 0) {
    SPARE_ASSIGN_OR_RETURN(Blobs early, learner->Learn(older, recorder));
    SPARE_ASSIGN_OR_RETURN(trained.validation, Check(log, older, evaluation_set, architecture,
                                                     std::move(early), options));
    for (const Evaluation& evaluation : trained.validation)
      *training.add_held_out() = ToHeldOut(evaluation);
  }
  *training.mutable_verdict() = gate.Judge(training, evaluation_set, trained.validation, options);
  SPARE_ASSIGN_OR_RETURN(Blobs blobs, learner->Learn(History(log.sessions), recorder));
  SPARE_ASSIGN_OR_RETURN(Recommender::Shared served,
                         CompleteVersion(log, architecture, options, job, training, blobs));
  if (!trained.validation.empty()) {
    SPARE_RETURN_IF_ERROR(JudgePublished(served, evaluation_set, trained.validation.front(),
                                         options.threads, *training.mutable_verdict()));
  }
  served.reset();
  training.mutable_verdict()->set_forced(job.force && IsRefused(training));

  const absl::Time end = absl::Now();
  *training.mutable_trained_at() = ToTimestamp(end);
  training.set_seconds(absl::ToDoubleSeconds(end - start));
  SPARE_ASSIGN_OR_RETURN(const Published published, Publish(store, training, blobs, job));
  trained.version = published.version;
  trained.is_current = published.is_current;
  return trained;
}

}  // namespace spare
