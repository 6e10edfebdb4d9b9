#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "core/catalog.h"
#include "core/sessions.h"
#include "core/status.h"
#include "storage/versions/store.h"

namespace spare {

// What a stored version learned from, and how that went.
struct TrainingRecord {
  store::v1::Training training;
  Catalog catalog;
  Sessions sessions;
};

inline absl::StatusOr<TrainingRecord> ReadTrainingRecord(const Store& store,
                                                         std::string_view version) {
  const auto wanted = [](std::string_view blob) {
    return blob == Catalog::kBlob || blob.starts_with(kSessionsBlob);
  };
  SPARE_ASSIGN_OR_RETURN(Version stored, store.Read(version, wanted));
  TrainingRecord record = {.training = stored.manifest.training()};
  SPARE_ASSIGN_OR_RETURN(record.catalog, Catalog::Take(stored.blobs));
  SPARE_ASSIGN_OR_RETURN(record.sessions, Sessions::Take(kSessionsBlob, stored.blobs));
  return record;
}

}  // namespace spare
