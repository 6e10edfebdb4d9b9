#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "cli/flags/flag.h"
#include "core/threads.h"
#include "spare/v1/recommender.pb.h"
#include "storage/state/item_store.h"
#include "storage/versions/store.h"

// Flags that several commands have, and what is done with them.
namespace spare {

Flag JsonFlag(bool& json);
Flag StoreFlag(std::string& store);
Flag DeviceFlag(std::string& device);
Flag ExactFlag(bool& exact);
Flag ThreadsFlag(int& threads);
Flag KeepFlag(int& keep, int least);

// Returns `others`, followed by the flags for live item state.
std::vector<Flag> WithStateFlags(StateOptions& state, const std::vector<Flag>& others);

// The token in a file, without the white space around it.
absl::StatusOr<std::string> ReadToken(const std::string& path);

// `version` if it is not empty, or else the store's current one.
absl::StatusOr<std::string> VersionOrCurrent(const Store& store, const std::string& version);

Flag StrategyFlag(std::string& name);
absl::StatusOr<v1::Strategy> ChooseStrategy(std::string_view name);

}  // namespace spare
