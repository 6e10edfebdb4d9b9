#include "server/telemetry/tracer.h"

#include <atomic>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "core/text.h"
#include "opentelemetry/exporters/otlp/otlp_http_exporter_factory.h"
#include "opentelemetry/exporters/otlp/otlp_http_exporter_options.h"
#include "opentelemetry/sdk/common/global_log_handler.h"
#include "opentelemetry/sdk/trace/batch_span_processor_factory.h"
#include "opentelemetry/sdk/trace/batch_span_processor_options.h"
#include "opentelemetry/sdk/trace/samplers/parent_factory.h"
#include "opentelemetry/sdk/trace/samplers/trace_id_ratio_factory.h"
#include "opentelemetry/sdk/trace/tracer_provider.h"
#include "opentelemetry/trace/propagation/http_trace_context.h"
#include "recommend/recommender.h"

namespace spare {
namespace {

namespace otel = opentelemetry;
namespace sdk = otel::sdk::trace;
namespace internal_log = otel::sdk::common::internal_log;

class Carrier : public otel::context::propagation::TextMapCarrier {
 public:
  explicit Carrier(const TraceHeaders& headers) : headers_(headers) {}

  otel::nostd::string_view Get(otel::nostd::string_view key) const noexcept override {
    return key == "traceparent" ? headers_.parent : headers_.state;
  }

  void Set(otel::nostd::string_view /*key*/, otel::nostd::string_view /*value*/) noexcept override {
  }

 private:
  const TraceHeaders& headers_;
};

// The library would print to standard output, at every failure.
class RareLog : public internal_log::LogHandler {
 public:
  explicit RareLog(Log log) : log_(std::move(log)) {}

  void Handle(internal_log::LogLevel /*level*/, const char* /*file*/, int /*line*/,
              const char* message,
              const otel::sdk::common::AttributeMap& /*attributes*/) noexcept override {
    const int64_t minute = absl::ToUnixSeconds(absl::Now()) / 60;
    if (message != nullptr && minute_.exchange(minute) != minute)
      log_("Warning: traces are being lost: " + Printable(message));
  }

 private:
  Log log_;
  std::atomic<int64_t> minute_ = 0;
};

}  // namespace

struct Tracer::Parts {
  std::unique_ptr<sdk::TracerProvider> provider;
  otel::nostd::shared_ptr<otel::trace::Tracer> tracer;
};

Tracer::Tracer(std::string endpoint, double share, Log log) : parts_(std::make_unique<Parts>()) {
  internal_log::GlobalLogHandler::SetLogHandler(
      std::shared_ptr<internal_log::LogHandler>(std::make_shared<RareLog>(std::move(log))));
  while (endpoint.ends_with('/')) endpoint.pop_back();
  otel::exporter::otlp::OtlpHttpExporterOptions exporter;
  exporter.url = endpoint.ends_with("/v1/traces") ? endpoint : endpoint + "/v1/traces";
  exporter.timeout = std::chrono::seconds(2);
  exporter.retry_policy_max_attempts = 0;
  sdk::BatchSpanProcessorOptions batches;
  batches.schedule_delay_millis = std::chrono::seconds(1);
  parts_->provider = std::make_unique<sdk::TracerProvider>(
      sdk::BatchSpanProcessorFactory::Create(
          otel::exporter::otlp::OtlpHttpExporterFactory::Create(exporter), batches),
      otel::sdk::resource::Resource::Create({{"service.name", "spare"}}),
      sdk::ParentBasedSamplerFactory::Create(sdk::TraceIdRatioBasedSamplerFactory::Create(share)));
  parts_->tracer = parts_->provider->GetTracer("spare");
}

Tracer::~Tracer() = default;

void Tracer::Record(Method method, const TraceHeaders& headers, absl::Duration took,
                    const absl::Status& status, std::span<const Call> calls) const {
  otel::context::Context root;
  otel::trace::StartSpanOptions start;
  start.parent = otel::trace::propagation::HttpTraceContext().Extract(Carrier(headers), root);
  start.kind = otel::trace::SpanKind::kServer;
  start.start_system_time = absl::ToChronoTime(absl::Now() - took);
  start.start_steady_time = std::chrono::steady_clock::now() - absl::ToChronoNanoseconds(took);
  const auto span = parts_->tracer->StartSpan(
      absl::StrCat(NameOf(ServiceOf(method)), "/", NameOf(method)), start);
  if (span->IsRecording()) {
    span->SetAttribute("rpc.grpc.status_code", status.raw_code());
    span->SetAttribute("spare.sessions", static_cast<int64_t>(calls.size()));
    if (calls.size() == 1 && status.ok() && calls.front().status.ok()) {
      span->SetAttribute("spare.model_version", calls.front().recommender->name());
      span->SetAttribute("spare.request_id", calls.front().result.request_id);
    }
    if (!status.ok())
      span->SetStatus(otel::trace::StatusCode::kError, absl::StatusCodeToString(status.code()));
  }
  span->End();
}

}  // namespace spare
