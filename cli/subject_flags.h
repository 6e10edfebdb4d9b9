#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/client_flags.h"
#include "cli/command.h"
#include "eval/subject.h"
#include "state/item_store.h"

namespace spare {

// Chooses what answers: a stored version loaded in this process, or a running server.
struct SubjectFlags {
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
  absl::StatusOr<Subject> Open(bool one_version) const;
};

}  // namespace spare
