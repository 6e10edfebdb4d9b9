#pragma once

#include <string_view>

#include "absl/status/status.h"
#include "core/catalog_snapshot.h"
#include "data/logs/event_log.h"

// Joins a snapshot to a log.
namespace spare {

// Fails if the snapshot's items account for under half of the log's events, since its ids are then
// most likely of another kind; or if none of the log's items is available.
absl::Status CheckMatches(const CatalogSnapshot& snapshot, std::string_view id_column,
                          const EventLog& log);

// Replaces the log's variants with their parents, and describes its items by the snapshot.
void UseSnapshot(CatalogSnapshot::Shared snapshot, EventLog& log);

}  // namespace spare
