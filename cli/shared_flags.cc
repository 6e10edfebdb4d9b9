#include "cli/shared_flags.h"

#include <iostream>

#include "absl/strings/str_format.h"
#include "cli/output.h"
#include "core/status.h"

namespace spare {

Flag JsonFlag(bool& json) { return {"--json", &json, "Print one JSON object"}; }

Flag StoreFlag(std::string& store) {
  return {.names = "--store", .value = &store, .help = "The folder of versions", .required = true};
}

Flag DeviceFlag(std::string& device) {
  device = "auto";
  return {"--device", &device, "cpu, cuda, or auto for the GPU where there is one"};
}

Flag ThreadsFlag(int& threads) {
  threads = AvailableThreads();
  return {.names = "--threads",
          .value = &threads,
          .help = "How many cores to use",
          .min = 1,
          .max = 1024};
}

absl::StatusOr<std::string> VersionOrCurrent(const Store& store, const std::string& version) {
  if (version.empty()) return store.Current();
  return version;
}

std::vector<Flag> LogFlags::With(const std::vector<Flag>& others) {
  std::vector<Flag> flags = {{.names = "LOG",
                              .value = &paths,
                              .help = "CSV or TSV files of events, or .sessions files",
                              .required = true}};
  flags.insert(flags.end(), others.begin(), others.end());
  flags.insert(flags.end(),
               {{"--session-column", &options.session_column, "The column of session ids"},
                {"--item-column", &options.item_column, "The column of item ids"},
                {"--time-column", &options.time_column, "The column of times"},
                {"--order-column", &options.order_column, "Orders events that have the same time"},
                {"--time-format", &options.time_format, "How times are written, as for strptime"}});
  return flags;
}

absl::StatusOr<EventLog> LogFlags::Read() const {
  SPARE_ASSIGN_OR_RETURN(EventLog log, ReadEventLog(paths, options));
  std::cerr << absl::StreamFormat("Read %d sessions with %d events on %d items",
                                  log.sessions.size(), log.sessions.values().size(),
                                  log.catalog.size());
  if (!log.end_times.empty()) {
    std::cerr << ", from " << TimeText(log.end_times.front()) << " to "
              << TimeText(log.end_times.back());
  }
  std::cerr << ".\n";
  if (log.single_event_sessions > 0) {
    std::cerr << "Left out " << log.single_event_sessions << " sessions of a single event.\n";
  }
  if (log.rows_without_id > 0) {
    std::cerr << "Left out " << log.rows_without_id << " rows without a session or an item.\n";
  }
  return log;
}

}  // namespace spare
