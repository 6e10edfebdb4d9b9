#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "spare/store/v1/version.pb.h"

// The rules for which of a store's versions are served, and which must be kept.
namespace spare {

using store::v1::Pointers;

// Also ends any hold, and the canary if it is that version.
void MakeCurrent(const std::string& version, Pointers& pointers);

// Returns to the version that was current before, ends any canary, and holds new versions back.
absl::Status RollBack(Pointers& pointers);

// A percentage of 0 ends the canary.
absl::Status SetCanary(const std::string& version, double percent, Pointers& pointers);

// Of `versions`, oldest first, those that are neither among the newest `keep` nor the current one,
// the canary or the rollback target.
std::vector<std::string> Dispensable(std::span<const std::string> versions, size_t keep,
                                     const Pointers& pointers);

}  // namespace spare
