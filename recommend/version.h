#pragma once

#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/catalog_snapshot.h"
#include "core/sessions.h"
#include "models/artifacts.h"
#include "storage/versions/store.h"

namespace spare {

// All that a model version holds.
struct Version {
  // For a model that has just learned from `history`, whose items `catalog` names. It has no name,
  // snapshot, sessions or self-test yet.
  static Version Of(std::string_view model, Artifacts artifacts, const Catalog& catalog,
                    const History& history);

  std::string name;
  store::v1::Training training;
  Catalog items;  // Those that it learned, as the log alone describes them.
  std::vector<float> long_term_popularity;

  // The item file that it was trained with, or null. It is served only where a store has no
  // catalogue.
  CatalogSnapshot::Shared snapshot;

  Artifacts artifacts;
  Sessions sessions;  // Only the items and types of those that it learned from. Serving does not
                      // need them.
  store::v1::SelfTest self_test;
};

// The result borrows from `version`. docs/store.md lists the components.
absl::StatusOr<Components> ToComponents(const Version& version);

// Verifies a stored version, and reads those of its components for which `wanted` is true.
absl::StatusOr<Version> ReadVersion(
    const Store& store, std::string_view name,
    absl::FunctionRef<bool(std::string_view)> wanted = [](auto) { return true; });

// Whether a component is one of those that give a version's items and its snapshot.
bool IsOfItems(std::string_view component);

// What a version learned from: its sessions, and its items as its snapshot describes them.
absl::StatusOr<Version> ReadTrainingData(const Store& store, std::string_view name);

}  // namespace spare
