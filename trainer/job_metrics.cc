#include "trainer/job_metrics.h"

#include <memory>

#include "absl/time/clock.h"
#include "core/status.h"
#include "prometheus/gateway.h"
#include "prometheus/gauge.h"
#include "prometheus/registry.h"
#include "prometheus/text_serializer.h"
#include "storage/versions/files.h"
#include "trainer/gate.h"

namespace spare {
namespace {

void Describe(const absl::StatusOr<Trained>& outcome, absl::Duration took,
              prometheus::Registry& registry) {
  const auto set = [&](const std::string& name, const char* help, double value,
                       const prometheus::Labels& labels = {}) {
    prometheus::BuildGauge()
        .Name("spare_training_" + name)
        .Help(help)
        .Register(registry)
        .Add(labels)
        .Set(value);
  };
  for (const char* result : {"current", "stored", "refused", "failed"})
    set("result", "1 for how the last run ended.", result == ResultOf(outcome) ? 1 : 0,
        {{"result", result}});
  set("finished_timestamp_seconds", "When it ended.",
      static_cast<double>(absl::ToUnixSeconds(absl::Now())));
  set("duration_seconds", "How long it took.", absl::ToDoubleSeconds(took));
  if (!outcome.ok()) return;
  set("sessions", "Sessions in its log.", outcome->training.sessions());
  set("events", "Events in its log.", static_cast<double>(outcome->training.events()));
  set("items", "Items in its log.", outcome->training.items());
  for (const Evaluation& evaluation : outcome->validation) {
    set("discovery_hit_rate", "At 20, on the newest sessions.",
        evaluation.discovery.hit_rate.at(20).mean, {{"model", evaluation.model}});
  }
}

absl::Status Push(const std::shared_ptr<prometheus::Registry>& registry, const std::string& url) {
  // The library joins a host and a port with a colon, so any split at one gives the URL back.
  const size_t colon = url.find(':');
  if (colon == std::string::npos) return BadInput("--pushgateway must be like http://HOST:PORT");
  const std::string rest = url.substr(colon + 1, url.find_last_not_of('/') - colon);
  prometheus::Gateway gateway(url.substr(0, colon), rest, "spare-train", {}, "", "",
                              std::chrono::seconds(10));
  gateway.RegisterCollectable(registry);
  const int code = gateway.Push();
  if (code / 100 == 2) return absl::OkStatus();
  return absl::UnavailableError(code < 0 ? "the Pushgateway did not answer"
                                         : absl::StrCat("the Pushgateway answered ", code));
}

}  // namespace

std::string_view ResultOf(const absl::StatusOr<Trained>& outcome) {
  if (!outcome.ok()) return HasCause(outcome.status(), Cause::kNotFinite) ? "refused" : "failed";
  return IsRefused(outcome->training) ? "refused" : outcome->is_current ? "current" : "stored";
}

absl::Status ReportJob(const absl::StatusOr<Trained>& outcome, absl::Duration took,
                       const MetricsTargets& targets) {
  const auto registry = std::make_shared<prometheus::Registry>();
  Describe(outcome, took, *registry);
  absl::Status status;
  if (!targets.file.empty()) {
    const std::filesystem::path file = std::filesystem::absolute(targets.file);
    const std::string next = file.string() + ".next";
    status = WriteFileDurably(next, prometheus::TextSerializer().Serialize(registry->Collect()));
    if (status.ok()) status = RenameDurably(next, file);
  }
  if (!targets.pushgateway.empty()) status.Update(Push(registry, targets.pushgateway));
  return status;
}

}  // namespace spare
