#include "server/telemetry/metrics.h"

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "core/status.h"
#include "data/logs/event_types.h"
#include "prometheus/counter.h"
#include "prometheus/exposer.h"
#include "prometheus/gauge.h"
#include "prometheus/histogram.h"
#include "prometheus/registry.h"
#include "server/telemetry/placement_metrics.h"

namespace spare {
namespace {

using prometheus::Counter;
using prometheus::Family;
using prometheus::Gauge;
using prometheus::Histogram;
using Buckets = Histogram::BucketBoundaries;

// In the order of Stage.
constexpr std::array kStages = {"warm_up", "queue", "inference"};

// The registry, with the queue's depth read when it is scraped.
class Scrape : public prometheus::Collectable {
 public:
  Scrape(const prometheus::Registry& registry, Gauge& depth, std::function<size_t()> queued)
      : registry_(registry), depth_(depth), queued_(std::move(queued)) {}

  std::vector<prometheus::MetricFamily> Collect() const override {
    depth_.Set(static_cast<double>(queued_()));
    return registry_.Collect();
  }

 private:
  const prometheus::Registry& registry_;
  Gauge& depth_;
  std::function<size_t()> queued_;
};

bool IsFallback(const Call& call) {
  return !call.result.sources.empty() && call.result.sources.front() == v1::SOURCE_POPULAR;
}

}  // namespace

struct Metrics::Instruments {
  template <typename Metric>
  Family<Metric>& Register(prometheus::detail::Builder<Metric> builder, const char* name,
                           const char* help) {
    return builder.Name(name).Help(help).Register(registry);
  }

  std::vector<Histogram*> Durations(const char* name, const char* help, const char* label,
                                    std::span<const char* const> values) {
    const Buckets seconds = {0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01,
                             0.025,  0.05,    0.1,    0.25,  1,      5};
    Family<Histogram>& family = Register(prometheus::BuildHistogram(), name, help);
    std::vector<Histogram*> histograms;
    for (const char* value : values) histograms.push_back(&family.Add({{label, value}}, seconds));
    return histograms;
  }

  Counter& Requests(size_t method, absl::StatusCode code) {
    return requests.Add(
        {{"method", kMethodNames[method]}, {"code", absl::StatusCodeToString(code)}});
  }

  prometheus::Registry registry;
  Family<Counter>& requests =
      Register(prometheus::BuildCounter(), "spare_requests_total", "Calls, by gRPC status code.");
  std::vector<Counter*> successes;  // By method, to spare most calls the look-up.
  std::vector<Histogram*> request_durations =
      Durations("spare_request_duration_seconds", "Time from a call's arrival to its reply.",
                "method", kMethodNames);
  std::vector<Histogram*> stage_durations = Durations(
      "spare_stage_duration_seconds", "Time that a batch spends in a stage.", "stage", kStages);
  Histogram& batch_size =
      Register(prometheus::BuildHistogram(), "spare_batch_size", "Sessions in one forward pass.")
          .Add({}, Buckets{1, 2, 4, 8, 16, 32, 64});
  Gauge& queue_depth =
      Register(prometheus::BuildGauge(), "spare_queue_depth", "Sessions waiting for a worker.")
          .Add({});
  Family<Counter>& session_items =
      Register(prometheus::BuildCounter(), "spare_session_items_total",
               "Events in requests, by whether the model knows the item.");
  Counter& known_items = session_items.Add({{"known", "true"}});
  Counter& unknown_items = session_items.Add({{"known", "false"}});
  Counter& fallbacks = Register(prometheus::BuildCounter(), "spare_fallbacks_total",
                                "Replies that held only popular items.")
                           .Add({});
  Family<Counter>& reloads = Register(prometheus::BuildCounter(), "spare_model_reloads_total",
                                      "Changes of version, and failures to make one.");
  Counter& good_reloads = reloads.Add({{"result", "success"}});
  Counter& bad_reloads = reloads.Add({{"result", "failure"}});
  Counter& updated_items =
      Register(prometheus::BuildCounter(), "spare_item_updates_total", "Live updates of an item.")
          .Add({});
  Counter& unlogged = Register(prometheus::BuildCounter(), "spare_shown_log_dropped_total",
                               "Replies that are missing from the impression log.")
                          .Add({});
  Family<Counter>& events = Register(prometheus::BuildCounter(), "spare_recorded_events_total",
                                     "Events in the event log.");
  std::vector<Counter*> events_by_type;
  Family<Gauge>& upload_delays =
      Register(prometheus::BuildGauge(), "spare_log_upload_delay_seconds",
               "The age of the oldest file that a bucket has not taken, or 0.");
  PlacementMetrics placements{Register(prometheus::BuildCounter(), "spare_placement_replies_total",
                                       "Replies for a stored placement, by how full they were.")};
  Gauge& placements_up_to_date =
      Register(prometheus::BuildGauge(), "spare_placements_up_to_date",
               "1 if the placements in force are the store's current ones.")
          .Add({});
  Gauge& up_to_date = Register(prometheus::BuildGauge(), "spare_model_up_to_date",
                               "1 if the versions in service are those that the store points to.")
                          .Add({});
  Gauge& state_up_to_date = Register(prometheus::BuildGauge(), "spare_state_up_to_date",
                                     "1 unless the item state is shared and cannot be read.")
                                .Add({});
  Gauge& trained_at = Register(prometheus::BuildGauge(), "spare_model_trained_timestamp_seconds",
                               "When the current version was trained.")
                          .Add({});
  Family<Gauge>& model_info =
      Register(prometheus::BuildGauge(), "spare_model_info", "The current version.");
  Family<Gauge>& canary_percent = Register(prometheus::BuildGauge(), "spare_canary_percent",
                                           "The canary's share of the traffic.");
  Family<Counter>& version_sessions =
      Register(prometheus::BuildCounter(), "spare_version_sessions_total",
               "Sessions put to a version, by what came of them.");
  Family<Counter>& version_seconds =
      Register(prometheus::BuildCounter(), "spare_version_inference_seconds_total",
               "A version's share of the inference time.");

  struct OfVersion {
    Counter* answered;
    Counter* fallback;
    Counter* error;
    Counter* seconds;
  };
  std::mutex mutex;  // Guards the next three.
  std::map<std::string, OfVersion> versions;
  Gauge* current = nullptr;
  Gauge* canary = nullptr;

  std::shared_ptr<Scrape> scrape;
  std::unique_ptr<prometheus::Exposer> exposer;
};

Metrics::Metrics() : instruments_(std::make_unique<Instruments>()) {
  Instruments& all = *instruments_;
  for (size_t method = 0; method < kMethodNames.size(); ++method) {
    all.successes.push_back(&all.Requests(method, absl::StatusCode::kOk));
    // Prometheus sees no rise in a series that appears at its first error.
    for (const auto code :
         {absl::StatusCode::kResourceExhausted, absl::StatusCode::kDeadlineExceeded,
          absl::StatusCode::kInternal, absl::StatusCode::kUnavailable})
      all.Requests(method, code);
  }
  for (size_t type = 0; type <= static_cast<size_t>(EventType::kPurchase); ++type)
    all.events_by_type.push_back(
        &all.events.Add({{"type", std::string(NameOf(static_cast<EventType>(type)))}}));
}

Metrics::~Metrics() = default;

absl::StatusOr<int> Metrics::Expose(const std::string& address, std::function<size_t()> queued) {
  Instruments& all = *instruments_;
  all.scrape = std::make_shared<Scrape>(all.registry, all.queue_depth, std::move(queued));
  return Catching("metrics", [&]() -> absl::StatusOr<int> {
    all.exposer = std::make_unique<prometheus::Exposer>(address);
    all.exposer->RegisterCollectable(all.scrape);
    return all.exposer->GetListeningPorts().at(0);
  });
}

void Metrics::StopExposing() { instruments_->exposer.reset(); }

void Metrics::CountRequest(Method method, absl::StatusCode code, absl::Duration took) {
  Instruments& all = *instruments_;
  const auto index = static_cast<size_t>(method);
  (code == absl::StatusCode::kOk ? *all.successes[index] : all.Requests(index, code)).Increment();
  all.request_durations[index]->Observe(absl::ToDoubleSeconds(took));
}

void Metrics::CountStage(Stage stage, absl::Duration took) {
  instruments_->stage_durations[static_cast<size_t>(stage)]->Observe(absl::ToDoubleSeconds(took));
}

void Metrics::CountBatch(Calls calls, absl::Duration took) {
  Instruments& all = *instruments_;
  all.batch_size.Observe(static_cast<double>(calls.size()));
  CountStage(Stage::kInference, took);
  all.placements.Count(calls);
  for (const Call* call : calls) {
    if (!call->status.ok()) continue;
    all.known_items.Increment(
        static_cast<double>(call->request.session.size() - call->result.unknown_events));
    all.unknown_items.Increment(static_cast<double>(call->result.unknown_events));
    if (IsFallback(*call)) all.fallbacks.Increment();
  }

  const std::scoped_lock lock(all.mutex);
  for (const Call* each : calls) {
    const Call& call = *each;
    const auto found = call.recommender == nullptr ? all.versions.end()
                                                   : all.versions.find(call.recommender->name());
    if (found == all.versions.end()) continue;
    const auto [answered, fallback, error, seconds] = found->second;
    (!call.status.ok() ? error : IsFallback(call) ? fallback : answered)->Increment();
    seconds->Increment(absl::ToDoubleSeconds(took) / static_cast<double>(calls.size()));
  }
}

void Metrics::CountReload(bool succeeded) {
  (succeeded ? instruments_->good_reloads : instruments_->bad_reloads).Increment();
}

void Metrics::CountUpdatedItems(size_t items) {
  instruments_->updated_items.Increment(static_cast<double>(items));
}

void Metrics::SetStateInStep(bool is_in_step) {
  instruments_->state_up_to_date.Set(is_in_step ? 1 : 0);
}

void Metrics::CountUnloggedReplies(size_t replies) {
  instruments_->unlogged.Increment(static_cast<double>(replies));
}

void Metrics::CountRecordedEvent(EventType type) {
  instruments_->events_by_type[static_cast<size_t>(type)]->Increment();
}

void Metrics::SetUploadDelay(const char* log, absl::Duration delay) {
  instruments_->upload_delays.Add({{"log", log}}).Set(absl::ToDoubleSeconds(delay));
}

void Metrics::SetPlacements(const Placements* placements, bool is_up_to_date) {
  instruments_->placements.Set(placements);
  instruments_->placements_up_to_date.Set(is_up_to_date ? 1 : 0);
}

void Metrics::SetServing(const Serving& serving, bool is_up_to_date) {
  Instruments& all = *instruments_;
  all.up_to_date.Set(is_up_to_date ? 1 : 0);
  const std::scoped_lock lock(all.mutex);
  std::erase_if(all.versions, [&](const auto& version) {
    if (serving.Find(version.first) != nullptr) return false;
    const auto [answered, fallback, error, seconds] = version.second;
    for (Counter* counter : {answered, fallback, error}) all.version_sessions.Remove(counter);
    all.version_seconds.Remove(seconds);
    return true;
  });
  const auto show = [&](const Recommender::Shared& recommender, double value, Family<Gauge>& family,
                        Gauge*& shown) {
    Gauge* const before = std::exchange(shown, nullptr);
    if (recommender != nullptr) {
      const std::string& name = recommender->name();
      shown = &family.Add({{"version", name},
                           {"model", recommender->version().training.model()},
                           {"device", DeviceName(recommender->device())}});
      shown->Set(value);
      const auto sessions = [&](const char* result) {
        return &all.version_sessions.Add({{"version", name}, {"result", result}});
      };
      all.versions[name] = {sessions("answered"), sessions("fallback"), sessions("error"),
                            &all.version_seconds.Add({{"version", name}})};
    }
    if (before != nullptr && before != shown) family.Remove(before);
  };
  show(serving.current, 1, all.model_info, all.current);
  show(serving.canary, serving.canary_percent, all.canary_percent, all.canary);
  if (serving.current != nullptr)
    all.trained_at.Set(
        static_cast<double>(serving.current->version().training.trained_at().seconds()));
}

}  // namespace spare
