#include "server/metrics.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/status.h"
#include "prometheus/counter.h"
#include "prometheus/exposer.h"
#include "prometheus/gauge.h"
#include "prometheus/histogram.h"
#include "prometheus/registry.h"

namespace spare {
namespace {

using prometheus::Counter;
using prometheus::Family;
using prometheus::Gauge;
using prometheus::Histogram;
using Buckets = Histogram::BucketBoundaries;

// In the order of their enumerations.
constexpr std::array kMethods = {"Recommend", "BatchRecommend", "GetModel"};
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
    return requests.Add({{"method", kMethods[method]}, {"code", absl::StatusCodeToString(code)}});
  }

  prometheus::Registry registry;
  Family<Counter>& requests =
      Register(prometheus::BuildCounter(), "spare_requests_total", "Calls, by gRPC status code.");
  std::vector<Counter*> successes;  // By method, to spare most calls the look-up.
  std::vector<Histogram*> request_durations =
      Durations("spare_request_duration_seconds", "Time from a call's arrival to its reply.",
                "method", kMethods);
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

  std::shared_ptr<Scrape> scrape;
  std::unique_ptr<prometheus::Exposer> exposer;
};

Metrics::Metrics(const v1::GetModelResponse& model)
    : instruments_(std::make_unique<Instruments>()) {
  Instruments& all = *instruments_;
  for (size_t method = 0; method < kMethods.size(); ++method) {
    all.successes.push_back(&all.Requests(method, absl::StatusCode::kOk));
  }
  all.Register(prometheus::BuildGauge(), "spare_model_info", "The version being served.")
      .Add({{"version", model.version()}, {"model", model.model()}, {"device", model.device()}})
      .Set(1);
  all.Register(prometheus::BuildGauge(), "spare_model_trained_timestamp_seconds",
               "When that version was trained.")
      .Add({})
      .Set(static_cast<double>(model.trained_at().seconds()));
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

void Metrics::CountBatch(std::span<const Call> calls) {
  Instruments& all = *instruments_;
  all.batch_size.Observe(static_cast<double>(calls.size()));
  for (const auto& [request, response, status] : calls) {
    if (!status.ok()) continue;
    const auto& events = request->session().events();
    const absl::flat_hash_set<std::string_view> unknown_ids(response->unknown_item_ids().begin(),
                                                            response->unknown_item_ids().end());
    const auto unknown = static_cast<double>(std::ranges::count_if(
        events, [&](const v1::Event& event) { return unknown_ids.contains(event.item_id()); }));
    all.known_items.Increment(events.size() - unknown);
    all.unknown_items.Increment(unknown);
    if (!response->items().empty() && response->items(0).source() == v1::SOURCE_POPULAR) {
      all.fallbacks.Increment();
    }
  }
}

}  // namespace spare
