#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/flags/client_flags.h"
#include "cli/flags/flag.h"
#include "eval/system_under_test.h"
#include "storage/state/item_store.h"

namespace spare {

// Chooses what answers: a stored version loaded in this process, or a running server.
struct SystemFlags {
  std::string store;
  StateOptions state;
  ClientFlags client;
  std::string version;
  std::string device;
  bool exact = false;

  // Returns these flags followed by `others`.
  std::vector<Flag> With(const std::vector<Flag>& others);

  // The server if there is one, or else the store. With `one_version`, a server's answers all come
  // from the version that it had at first, or are errors.
  absl::StatusOr<SystemUnderTest> Open(bool one_version) const;
};

// A stored version with the store's catalogue and live updates.
absl::StatusOr<Recommender::Shared> OpenAsServed(const Store& store, std::string_view version,
                                                 const StateOptions& state, Device device,
                                                 bool exact);

}  // namespace spare
