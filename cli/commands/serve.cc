#include <sched.h>

#include <filesystem>
#include <mutex>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "cli/commands/command.h"
#include "cli/commands/stop_signal.h"
#include "cli/flags/shared_flags.h"
#include "cli/output/log_format.h"
#include "cli/output/output.h"
#include "core/status.h"
#include "nlohmann/json.hpp"
#include "server/server.h"
#include "storage/objects/objects.h"

namespace spare {
namespace {

// For this thread and those that it starts. By default each arrival and each reply wakes a gRPC
// thread that interrupts a worker's batch; made to wait its turn, it takes many at once.
void LetThreadsFinishTheirTurns() {
  const sched_param none = {};
  if (sched_getscheduler(0) == SCHED_OTHER) sched_setscheduler(0, SCHED_BATCH, &none);
}

class Serve : public Command {
 public:
  std::vector<Flag> Flags() override {
    return WithStateFlags(
        options_.state,
        {
            StoreFlag(options_.store),
            {"--listen", &options_.addresses.listen, "HOST:PORT for gRPC"},
            {"--http", &options_.addresses.http,
             "HOST:PORT for the same calls as HTTP and JSON, and the console"},
            {"--health", &options_.addresses.health,
             "HOST:PORT for gRPC health checks alone, without TLS"},
            {"--metrics", &options_.addresses.metrics, "HOST:PORT for Prometheus"},
            ThreadsFlag(options_.threads),
            DeviceFlag(device_),
            ExactFlag(options_.exact),
            {"--admin-token-file", &token_file_,
             "Turns live item updates on, for callers with the token in this file"},
            {"--tls-cert", &options_.tls.cert,
             "Turns TLS on: the certificate and its chain, as PEM"},
            {"--tls-key", &options_.tls.key, "Its private key"},
            {"--tls-client-ca", &options_.tls.client_ca,
             "Admit only clients with a certificate from these authorities"},
            {.names = "--max-queue",
             .value = &options_.max_queued,
             .help = "Most sessions that may wait; batch calls get half",
             .min = 2},
            {.names = "--poll-seconds",
             .value = &poll_seconds_,
             .help = "How often to look for a new version",
             .max = 86400},
            {.names = "--drain-seconds",
             .value = &drain_seconds_,
             .help = "How long to go on answering, not ready, after SIGTERM",
             .max = 3600},
            {.names = "--connection-seconds",
             .value = &connection_seconds_,
             .help = "Ask gRPC clients to reconnect this often, so that they find new replicas",
             .max = 86400},
            {.names = "--http-idle-seconds",
             .value = &http_idle_seconds_,
             .help = "Close idle HTTP connections after this long; outlast your load balancer's",
             .min = 1,
             .max = 86400},
            {.names = "--http-timeout-seconds",
             .value = &http_timeout_seconds_,
             .help = "How long a client may take to send a request or read a reply, and per MiB",
             .min = 1,
             .max = 3600},
            {.names = "--http-max-wait-ms",
             .value = &http_max_wait_ms_,
             .help = "Answer 429 to an HTTP call that would wait longer in the queue",
             .min = 1},
            {"--shown-log", &options_.impression_log,
             "Log each reply's id, version and items to this file, folder/ or s3://BUCKET/PREFIX"},
            {"--log-sessions", &options_.log_sessions, "And its session"},
            {"--event-log", &options_.event_log,
             "Turns Events.Record on: the folder, file or s3://BUCKET/PREFIX to write"},
            {"--events-token-file", &events_token_file_, "Holds the token for Events.Record"},
            {"--spool", &options_.spool,
             "Where logs wait for their bucket; by default, in XDG_CACHE_HOME"},
            {"--otlp-endpoint", &options_.otlp_endpoint, "Send traces to this OTLP/HTTP URL"},
            {.names = "--trace-share",
             .value = &options_.trace_share,
             .help = "The share to trace of calls that bring no trace",
             .max = 1},
            {"--json", &json_, "Once listening, print the addresses as one JSON object"},
        });
  }

  absl::Status Run() override {
    CatchStopSignals();
    LetThreadsFinishTheirTurns();
    SPARE_ASSIGN_OR_RETURN(options_.device, ChooseDevice(device_));
    if (!token_file_.empty()) {
      SPARE_ASSIGN_OR_RETURN(options_.admin_token, ReadToken(token_file_));
    }
    SPARE_RETURN_IF_ERROR(SetUpEvents());
    options_.poll_interval = std::max(absl::Seconds(poll_seconds_), absl::Milliseconds(10));
    options_.connection_age = absl::Seconds(connection_seconds_);
    options_.http.idle_timeout = absl::Seconds(http_idle_seconds_);
    options_.http.transfer_timeout = absl::Seconds(http_timeout_seconds_);
    options_.http.max_wait = absl::Milliseconds(http_max_wait_ms_);
    options_.log = LogLine;
    options_.on_fatal = [this](const absl::Status& status) {
      std::call_once(failing_, [&] { failure_ = status; });
      RequestStop();
    };
    SPARE_ASSIGN_OR_RETURN(const auto server, Server::Start(options_));
    Announce(*server);
    WaitForStopSignal();
    server->Drain();
    LogLine("Stopping.");
    std::call_once(failing_, [&] { absl::SleepFor(absl::Seconds(drain_seconds_)); });
    return failure_;
  }

 private:
  absl::Status SetUpEvents() {
    std::string& log = options_.event_log;
    if (log.empty() != events_token_file_.empty())
      return BadInput("--event-log and --events-token-file need each other");
    if (log.empty()) return absl::OkStatus();
    // A name such as "events" is meant as a folder.
    const std::filesystem::path path = log;
    if (std::error_code ignored; !path.has_extension() && !std::filesystem::exists(path, ignored))
      log += "/";
    const auto as_folder = [](const std::string& text) {
      std::error_code ignored;
      const bool is_local = !text.empty() && !objects::IsUrl(text);
      return ((is_local ? weakly_canonical(std::filesystem::absolute(text), ignored)
                        : std::filesystem::path(text)) /
              "")
          .string();
    };
    const std::string events = as_folder(log);
    const std::string shown = as_folder(options_.impression_log);
    if (!shown.empty() && (events.starts_with(shown) || shown.starts_with(events)))
      return BadInput("--event-log and --shown-log must lie apart, since each is read as a whole");
    SPARE_ASSIGN_OR_RETURN(options_.events_token, ReadToken(events_token_file_));
    return absl::OkStatus();
  }

  void Announce(const Server& server) const {
    const auto& [listen, metrics, http, health] = server.addresses();
    const Recommender::Shared current = server.deployed()->current;
    const v1::GetModelResponse info =
        current == nullptr ? v1::GetModelResponse() : current->Describe();
    LogLine(
        absl::StrCat(current == nullptr
                         ? "The store has no version yet; waiting for one, not ready,"
                         : absl::StrFormat("Serving version %s (%s, %d items, %s)", info.version(),
                                           info.model(), info.items(), info.device()),
                     " on ", listen, http.empty() ? "" : " and over HTTP on " + http,
                     ", with metrics at http://", metrics, "/metrics"));
    if (json_)
      PrintJson({{"version", info.version()},
                 {"listen", listen},
                 {"http", http},
                 {"metrics", metrics},
                 {"health", health}});
  }

  ServerOptions options_;
  std::string device_;
  std::string token_file_;
  std::string events_token_file_;
  double poll_seconds_ = 1;
  double drain_seconds_ = 0;
  double connection_seconds_ = 0;
  double http_idle_seconds_ = absl::ToDoubleSeconds(options_.http.idle_timeout);
  double http_timeout_seconds_ = absl::ToDoubleSeconds(options_.http.transfer_timeout);
  double http_max_wait_ms_ = absl::ToDoubleMilliseconds(options_.http.max_wait);
  bool json_ = false;

  std::once_flag failing_;  // A failure that comes first ends the server without a drain.
  absl::Status failure_;
};

}  // namespace

std::unique_ptr<Command> MakeServe() { return std::make_unique<Serve>(); }

}  // namespace spare
