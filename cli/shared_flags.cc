#include "cli/shared_flags.h"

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

}  // namespace spare
