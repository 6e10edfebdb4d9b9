#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/command.h"
#include "core/threads.h"
#include "data/event_log.h"
#include "store/store.h"

// Flags that several commands have, and what is done with them.
namespace spare {

Flag JsonFlag(bool& json);
Flag StoreFlag(std::string& store);
Flag DeviceFlag(std::string& device);
Flag ThreadsFlag(int& threads);

// `version` if it is not empty, or else the store's current one.
absl::StatusOr<std::string> VersionOrCurrent(const Store& store, const std::string& version);

struct LogFlags {
  std::vector<std::string> paths;
  LogOptions options;

  // Returns these flags followed by `others`.
  std::vector<Flag> With(const std::vector<Flag>& others);

  // Reads the logs, and says on standard error what was found.
  absl::StatusOr<EventLog> Read() const;
};

}  // namespace spare
