#pragma once

#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "catalog/snapshot.h"
#include "core/sessions.h"
#include "models/artifacts.h"
#include "storage/versions/store.h"

namespace spare {

// All that a model version holds.
struct Version {
  // For a model that has just learned from `history`, whose items `catalog` names. It has no name,
  // listing, sessions or self-test yet.
  static Version Of(std::string_view model, Artifacts artifacts, const Catalog& catalog,
                    const History& history);

  std::string name;
  store::v1::Training training;
  CatalogSnapshot catalog;
  Artifacts artifacts;
  Sessions sessions;  // Only the items of those that it learned from. Serving does not need them.
  store::v1::SelfTest self_test;
};

// The result borrows from `version`. docs/store.md lists the components.
absl::StatusOr<Components> ToComponents(const Version& version);

// Verifies a stored version, and reads those of its components for which `wanted` is true.
absl::StatusOr<Version> ReadVersion(
    const Store& store, std::string_view name,
    absl::FunctionRef<bool(std::string_view)> wanted = [](auto) { return true; });

// What a version learned from: its catalogue and its sessions.
absl::StatusOr<Version> ReadTrainingData(const Store& store, std::string_view name);

}  // namespace spare
